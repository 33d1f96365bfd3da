// How a plan's kernel reads and writes a problem's operands, and the scratch memory that takes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "cpu/routines.hpp"

namespace wavemm::cpu {

/// The most scratch that a plan may ask of each thread, and again for the parts of a split k.
inline constexpr Index kMaxScratchBytes = Index{16} << 20;

/// Up to this many rows of A use B too few times to repay packing it.
inline constexpr Index kThin = 48;

constexpr Index align(Index value, Index power_of_two) {
  return (value + power_of_two - 1) & -power_of_two;
}

constexpr Type sum_type(const Problem& p) { return wide_sum_of(p.a.type); }

/// The rows that `k` rows of B have once packed.
constexpr Index packed_rows(const Problem& p, const Routines& routines, Index k) {
  if (is_complex(p.b.type)) return 2 * k;
  return routines.group == 1 ? k : align(ceil_div(k, routines.group), routines.depth_unit);
}

/// Whether neighbours along k, in A and in B, are groups as they lie.
constexpr bool has_native_groups(const Problem& p, const Routines& routines) {
  return routines.group > 1 && bits_of(p.a.type) * routines.group == 32 &&
         bits_of(p.b.type) == bits_of(p.a.type);
}

constexpr bool has_dense_rows(const auto& x, Index cols) { return x.col_stride == 1 || cols == 1; }
constexpr bool has_dense_columns(const auto& x, Index rows) {
  return x.row_stride == 1 || rows == 1;
}

/// Whether a kernel runs D' = B' * A', so that the larger operand takes the role in which it is
/// read in place. D is then written across its rows, which k must be deep enough to hide.
constexpr bool transposes(const Problem& p, Kernel kernel, const Routines& routines) {
  const Index lanes = routines.lanes;
  if (kernel == Kernel::blocked) {
    const bool fills_vectors = 4 * p.m >= 3 * align(p.m, lanes);
    const bool is_native = p.b.type == sum_type(p) || has_native_groups(p, routines);
    return p.b.row_stride == 1 && is_native && fills_vectors && p.m <= 2 * kThin &&
           p.n >= 4 * p.m && p.k >= 16 * p.m;
  }
  if (p.m < 2 * p.n || p.m < lanes) return false;
  const bool wastes_lanes = 2 * p.n <= lanes;
  if (p.a.row_stride == 1) return p.n <= kThin && p.k >= (wastes_lanes ? 4 : 16) * p.n;
  return p.a.col_stride == 1 && wastes_lanes && p.k >= 4 * lanes * p.n;
}

enum class Reading : std::uint8_t { packed, rows, columns };

/// For a problem that is already in its kernel's orientation.
struct Route {
  Route(const Problem& p, const Plan& plan, const Routines& routines)
      : b(reading_of_b(p, plan.kernel)),
        packs_a(!reads_a_in_place(p, routines, b)),
        buffers_sums(plan.split_k <= 1 && !can_sum_in_d(p)),
        tile_m(std::min(align(plan.tile_m, routines.depth_unit), p.m)),
        tile_n(std::min<Index>(plan.tile_n, p.n)),
        tile_k(std::min(align(plan.tile_k, Index{routines.group} * routines.depth_unit), p.k)),
        sum_bytes(bytes_of(sum_type(p))),
        // The last, partial group of a row is stored as a whole vector.
        a_stride(padded(routines.group == 1 ? tile_k : packed_rows(p, routines, tile_k) + 16)),
        sums_stride(padded(tile_n)),
        panel_cols(std::min<Index>(routines.panel_cols, align(tile_n, routines.lanes))),
        keeps_sums(p.k > tile_k) {
    const Index strip = std::min<Index>(align(tile_m, routines.depth_unit), routines.strip_rows);
    const Index b_cols = tile_n <= panel_cols ? panel_cols : align(tile_n, routines.panel_cols);
    a_offset = b == Reading::packed ? bytes(packed_rows(p, routines, tile_k), b_cols) : 0;
    sums_offset = a_offset + (packs_a ? bytes(strip, a_stride) : 0);
    scratch_bytes =
        sums_offset + (buffers_sums ? bytes(keeps_sums ? tile_m : strip, sums_stride) : 0);
  }

  static Reading reading_of_b(const Problem& p, Kernel kernel) {
    if (kernel != Kernel::direct || bits_of(p.b.type) <= 8) return Reading::packed;
    if (p.b.col_stride == 1) return Reading::rows;
    if (p.n == 1) return p.b.row_stride == 1 ? Reading::columns : Reading::rows;
    return has_dense_columns(p.b, p.k) ? Reading::columns : Reading::packed;
  }

  /// The micro-kernel takes any strides, but each step along k may then cost a cache line a row.
  static bool reads_a_in_place(const Problem& p, const Routines& routines, Reading b) {
    if (has_native_groups(p, routines)) {
      // A matrix unit reads whole squares, and packed ones faster if it reads them again.
      const Index unit = routines.depth_unit;
      if (unit > 1 && (p.m % unit != 0 || p.n > 2 * routines.panel_cols)) return false;
      return p.a.col_stride == 1 && p.k % (unit * routines.group) == 0 &&
             p.a.row_stride % routines.group == 0;
    }
    if (p.a.type != sum_type(p)) return false;
    if (has_dense_rows(p.a, p.k)) return true;
    if (is_complex(p.a.type)) return b == Reading::rows;  // Elsewhere, parts alternate along k.
    constexpr Index kFewStreams = 8;
    // An A that few panels of B meet may come from the second-level cache, and others the first.
    const Index cached = p.n <= 2 * routines.panel_cols ? 1 << 17 : 1 << 12;
    const bool compact = p.k <= kFewStreams || p.k * std::abs(p.a.col_stride) <= cached;
    return b != Reading::columns && (compact || (b == Reading::rows && p.m <= kThin));
  }

  /// An odd number of 16-element groups, so that rows spread over the cache's sets.
  static Index padded(Index cols) { return align(cols, 16) | 16; }

  static bool can_sum_in_d(const Problem& p) {
    return p.d.type == sum_type(p) && has_dense_rows(p.d, p.n) &&
           (!p.reads_c() || has_dense_rows(p.c, p.n)) && p.alpha_imag == 0 && p.beta_imag == 0;
  }

  Reading b;
  bool packs_a;
  bool buffers_sums;  ///< Sums gather in scratch, and reach D through the epilogue.
  Index tile_m, tile_n, tile_k;
  Index sum_bytes;
  Index a_stride, sums_stride, panel_cols;  ///< Between rows in scratch.
  bool keeps_sums;  ///< There is more than one block along k, so a strip's sums must last.
  Index a_offset = 0, sums_offset = 0, scratch_bytes = 0;  ///< Packed B comes first.

 private:
  [[nodiscard]] Index bytes(Index rows, Index stride) const {
    return align(rows * stride * sum_bytes, kCacheLineBytes);
  }
};

}  // namespace wavemm::cpu
