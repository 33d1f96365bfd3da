// The micro-kernel of a matrix unit such as AMX. Its Unit has eight registers of 16 x 16 words:
//   begin(), end()
//   zero<r>(), load<r>(from, stride), stream<r>(from, stride), store<r>(to, stride)
//   add<product, sums, a, b>()
// stream() is a load that will not be repeated soon. Strides count bytes.
#pragma once

#include "cpu/isa/groups.hpp"

namespace wavemm::cpu {

/// The types of A's and B's members, with s for signed bytes and u for unsigned ones.
enum class TileProduct : std::uint8_t { uu, us, su, ss, bf16 };

/// Also the Dot of its packing. A's rows up to the next multiple of 16 are read, but not used.
template <class Isa, class Unit, class SumType>
class TileKernel {
 public:
  using Sum = SumType;
  static constexpr int kSide = 16, kPanel = 2 * kSide;
  static constexpr int kGroup = std::is_integral_v<Sum> ? 4 : 2, kDepthUnit = kSide;

  static bool flips_b(const Factors& /*factors*/) { return false; }

  static void multiply_packed(const Block& given) {
    using enum TileProduct;
    const Block block = in_groups<TileKernel>(given);
    Unit::begin();
    if constexpr (!std::is_integral_v<Sum>) {
      multiply<bf16>(block);
    } else if (block.factors.signed_a) {
      block.factors.signed_b ? multiply<ss>(block) : multiply<su>(block);
    } else {
      block.factors.signed_b ? multiply<us>(block) : multiply<uu>(block);
    }
    Unit::end();
  }

 private:
  using Sums = Simd<Isa, Sum>;
  using Vec = Sums::Vec;

  /// What the core does while the unit multiplies: it writes the last tile, and prefetches.
  class Chores {
   public:
    WAVEMM_INLINE explicit Chores(const Block& block)
        : alpha_(Sums::scalar(block.alpha)),
          beta_(Sums::scalar(block.beta)),
          c_stride_(block.c.row_stride),
          d_stride_(block.d.row_stride),
          next_(block.next_a) {
      const Index steps = parts_in(block.k, kSide);
      const Index tiles = parts_in(block.m, kPanel) * parts_in(block.n, kPanel);
      rows_a_step_ = parts_in(kPanel, steps);
      lines_a_step_ = parts_in(next_.count * parts_in(next_.bytes, kCacheLineBytes), steps * tiles);
      if (lines_a_step_ > kMostLinesAStep) lines_a_step_ = 0;
    }

    WAVEMM_INLINE void step() {
      for (Index i = 0; i < rows_a_step_ && rows_ > 0; ++i) write_row();
      for (Index i = 0; i < lines_a_step_ && next_.count > 0; ++i) prefetch_line();
    }

    WAVEMM_INLINE void finish_tile() {
      while (rows_ > 0) write_row();
    }

    WAVEMM_INLINE void take_tile(const Block& block, Index row, Index col, const Sum* sums) {
      sums_ = sums;
      c_ = block.c.data != nullptr ? Sums::at(block.c, row, 0) + col : nullptr;
      d_ = Sums::at(block.d, row, 0) + col;
      rows_ = Sums::min(block.m - row, kPanel);
      cols_ = block.n - col;
    }

   private:
    /// More would stall the unit's own loads, and the hardware's prefetcher does better.
    static constexpr Index kMostLinesAStep = 8;

    WAVEMM_INLINE static Index parts_in(Index size, Index part) { return (size + part - 1) / part; }

    WAVEMM_INLINE void write_row() {
      WAVEMM_UNROLL for (Index j = 0; j < kPanel; j += Sums::kLanes) {
        if (j >= cols_) break;
        Vec value = alpha_ * Sums::gather(sums_ + j, cols_ - j);
        if (c_ != nullptr) value = Sums::fma(beta_, Sums::gather(c_ + j, cols_ - j), value);
        Sums::scatter(d_ + j, value, cols_ - j);
        Sums::template prefetch<2>(d_, j + 2 * kPanel);
      }
      sums_ += kPanel;
      d_ += d_stride_;
      if (c_ != nullptr) c_ += c_stride_;
      --rows_;
    }

    WAVEMM_INLINE void prefetch_line() {
      Simd<Isa, std::uint8_t>::template prefetch<2>(next_.data, in_run_);
      in_run_ += kCacheLineBytes;
      if (in_run_ < next_.bytes) return;
      in_run_ = 0;
      if (--next_.count > 0) next_.data += next_.stride;
    }

    Vec alpha_, beta_;
    const Sum *sums_ = nullptr, *c_ = nullptr;
    Sum* d_ = nullptr;
    Index c_stride_, d_stride_, rows_ = 0, cols_ = 0;
    Runs next_;
    Index in_run_ = 0, rows_a_step_, lines_a_step_;
  };

  template <TileProduct kProduct>
  static void multiply(const Block& block) {
    alignas(kCacheLineBytes) Sum sums[kPanel * kPanel];
    Chores chores(block);
    for (Index row = 0; row < block.m; row += kPanel) {
      const Sum *a = Sums::at(block.a, row, 0), *b = Sums::at(block.b, 0, 0);
      for (Index col = 0; col < block.n; col += kPanel, b += block.b_panel_stride) {
        sum<kProduct>(block, a, b, block.m - row > kSide, block.n - col > kSide, chores);
        chores.finish_tile();
        constexpr Index kStride = kPanel * sizeof(Sum);
        Unit::template store<0>(sums, kStride);
        Unit::template store<1>(sums + kSide, kStride);
        Unit::template store<2>(sums + kSide * kPanel, kStride);
        Unit::template store<3>(sums + kSide * kPanel + kSide, kStride);
        chores.take_tile(block, row, col, sums);
      }
    }
    chores.finish_tile();
  }

  /// Registers 0 to 3 hold sums, 4 and 5 hold A, and 6 and 7 hold B.
  template <TileProduct kProduct>
  WAVEMM_INLINE static void sum(const Block& block, const Sum* a, const Sum* b, bool is_tall,
                                bool is_wide, Chores& chores) {
    const Index k = block.k, a_stride = block.a.row_stride, b_stride = block.b.row_stride;
    Unit::template zero<0>();
    Unit::template zero<1>();
    Unit::template zero<2>();
    Unit::template zero<3>();
    for (Index p = 0; p < k; p += kSide) {
      Unit::template load<4>(a + p, a_stride * sizeof(Sum));
      Unit::template stream<6>(b + p * b_stride, b_stride * sizeof(Sum));
      Unit::template add<kProduct, 0, 4, 6>();
      if (is_wide) {
        Unit::template stream<7>(b + p * b_stride + kSide, b_stride * sizeof(Sum));
        Unit::template add<kProduct, 1, 4, 7>();
      }
      if (is_tall) {
        Unit::template load<5>(a + p + kSide * a_stride, a_stride * sizeof(Sum));
        Unit::template add<kProduct, 2, 5, 6>();
        if (is_wide) Unit::template add<kProduct, 3, 5, 7>();
      }
      chores.step();
    }
  }
};

template <class Isa, class Unit, class Sum>
consteval Routines tile_routines() {
  using Kernel = TileKernel<Isa, Unit, Sum>;
  return {.lanes = Kernel::kSide,
          .panel_rows = Kernel::kPanel,
          .panel_cols = Kernel::kPanel,
          .pack = pack_groups<Isa, Kernel>,
          .multiply_packed = Kernel::multiply_packed,
          .group = Kernel::kGroup,
          .depth_unit = Kernel::kDepthUnit,
          .strip_rows = Kernel::kPanel};
}

template <class Isa, class Unit>
consteval DotRoutines instantiate_tiles() {
  return {tile_routines<Isa, Unit, float>(), tile_routines<Isa, Unit, std::uint32_t>()};
}

}  // namespace wavemm::cpu
