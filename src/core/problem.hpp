#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "core/fusion.hpp"

namespace wavemm {

/// See wavemm_math. It is `standard` unless it concerns the problem's types.
enum class Math : std::uint8_t {
  standard = WAVEMM_MATH_DEFAULT,
  plain = WAVEMM_MATH_PLAIN,
  split = WAVEMM_MATH_SPLIT,
  tf32 = WAVEMM_MATH_TF32,
  fast_sums = WAVEMM_MATH_FAST_SUMS
};

/// D = alpha * A * B + beta * C, checked, and whatever is fused to it. A is m x k and D is m x n.
///
/// The types are a row of wavemm_problem's table. An operand that must not be read has no data and
/// no strides: C if beta is 0; A and B if k is 0, which alpha = 0 becomes. C is either exactly D or
/// apart from it.
struct Problem {
  std::int64_t m = 0, n = 0, k = 0, batches = 0;
  Operand a, b, c, d;
  double alpha = 1, beta = 0;
  double alpha_imag = 0, beta_imag = 0;
  bool narrow_sums = false;  ///< The caller permits sums in the 16-bit type of A and B.
  Math math = Math::standard;
  std::shared_ptr<const Fusion>
      fusion;  ///< Null for a plain product, which so stays cheap to copy.

  [[nodiscard]] bool empty() const { return m == 0 || n == 0 || batches == 0; }
  [[nodiscard]] bool reads_c() const { return c.data != nullptr; }

  [[nodiscard]] const Fusion& fused() const { return fusion ? *fusion : kNoFusion; }
  [[nodiscard]] bool has_integer_weights() const {
    return is_integer(b.type) && !is_integer(a.type);
  }
  /// Whether the sums of each block of k have a scale of their own.
  [[nodiscard]] bool scales_blocks() const {
    return fusion && !has_integer_weights() &&
           (fusion->a_scales.along_k() || fusion->b_scales.along_k());
  }
  /// Whether m and n have meanings that the problem's transpose could not express.
  [[nodiscard]] bool is_oriented() const {
    return fusion && (fusion->gated() || fusion->grouped() || fusion->invariant ||
                      has_integer_weights() || scales_blocks());
  }

  /// The same with a fusion that `change` has been given to edit.
  template <class Change>
  [[nodiscard]] Problem with_fusion(const Change& change) const {
    Problem changed = *this;
    auto edited = std::make_shared<Fusion>(fused());
    change(*edited);
    changed.fusion = std::move(edited);
    return changed;
  }

  /// The same work, as D' = B' * A'. Not for an oriented problem.
  [[nodiscard]] Problem transposed() const {
    return {n,
            m,
            k,
            batches,
            b.transposed(),
            a.transposed(),
            c.transposed(),
            d.transposed(),
            alpha,
            beta,
            alpha_imag,
            beta_imag,
            narrow_sums,
            math,
            fusion ? fusion->transposed() : nullptr};
  }
  bool operator==(const Problem&) const = default;
};

struct NamedOperand {
  const char* name;  ///< Its field in wavemm_problem.
  Operand operand;
  std::int64_t rows, cols;
  bool written = false;
};

/// A box in a batch of matrices.
struct Part {
  std::int64_t batch = 0, row = 0, col = 0;
  std::int64_t batches = 0, rows = 0, cols = 0;
};

/// The work for a part of D. The strides stay, even along a dimension of size 1. The part must
/// hold all of any groups.
Problem part_of(const Problem& problem, const Part& part);

/// For planning: with groups, a batch of equal products that stands for them, and else the problem.
Problem typical_group(const Problem& problem);

/// Checks the caller's arguments. Throws an Error that names the one at fault.
Problem checked(const wavemm_problem& arguments);

/// The same for a plain product that is known to be valid.
Problem unchecked(const wavemm_problem& arguments);

/// Checks an operand of wavemm_pack(), but not its data. Returns its copy's description, less data.
wavemm_matrix packed_layout(const wavemm_matrix& operand, wavemm_side side);

/// Checks the rest. A copy from the problem's A, with k along its rows, to its D, whose rows are
/// padded to n.
Problem checked_copy(const wavemm_matrix& operand, wavemm_side side, const wavemm_matrix& packed);

/// The orientation that back ends see: n is the dimension along which D is densest. A vector D is
/// therefore one row. An oriented problem stays as it is.
Problem normalised(const Problem& problem);

/// Calls `visit` with each operand that has data.
void for_each_operand(const Problem& problem,
                      const std::function<void(const NamedOperand&)>& visit);

std::string to_string(const Problem& problem);

}  // namespace wavemm
