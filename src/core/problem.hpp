#pragma once

#include <cstdint>
#include <string>

#include "core/types.hpp"

namespace wavemm {

/// Strides count elements. Along a dimension of size 1, the stride is 0.
struct Operand {
  void* data = nullptr;
  Type type = Type::f32;
  std::int64_t row_stride = 0, col_stride = 0, batch_stride = 0;
  bool conjugate = false;  ///< Only for complex A and B.
  bool indirect = false;   ///< `data` holds the matrices' addresses, which batch_stride counts.
  bool buffer = false;     ///< `data` is a cl_mem.
  /// Of the first element: in a buffer, or of a part that no address could stand for.
  std::int64_t offset = 0;

  [[nodiscard]] Operand transposed() const {
    return {data, type, col_stride, row_stride, batch_stride, conjugate, indirect, buffer, offset};
  }
  /// From that element on. Not for a buffer.
  [[nodiscard]] Operand from(std::int64_t batch, std::int64_t row, std::int64_t col) const;

  bool operator==(const Operand&) const = default;
};

/// See wavemm_math. It is `standard` unless it concerns the problem's types.
enum class Math : std::uint8_t {
  standard = WAVEMM_MATH_DEFAULT,
  plain = WAVEMM_MATH_PLAIN,
  split = WAVEMM_MATH_SPLIT,
  tf32 = WAVEMM_MATH_TF32,
  fast_sums = WAVEMM_MATH_FAST_SUMS
};

/// D = alpha * A * B + beta * C, checked. A is m x k and B is k x n.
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

  [[nodiscard]] bool empty() const { return m == 0 || n == 0 || batches == 0; }
  [[nodiscard]] bool reads_c() const { return c.data != nullptr; }

  /// The same work, as D' = B' * A'.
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
            math};
  }
  bool operator==(const Problem&) const = default;
};

/// A box in a batch of matrices.
struct Part {
  std::int64_t batch = 0, row = 0, col = 0;
  std::int64_t batches = 0, rows = 0, cols = 0;
};

/// The work for a part of D. The strides stay, even along a dimension of size 1.
Problem part_of(const Problem& problem, const Part& part);

/// Checks the caller's arguments. Throws an Error that names the one at fault.
Problem checked(const wavemm_problem& arguments);

/// The same for arguments that are known to be valid.
Problem unchecked(const wavemm_problem& arguments);

/// Checks an operand of wavemm_pack(), but not its data. Returns its copy's description, less data.
wavemm_matrix packed_layout(const wavemm_matrix& operand, wavemm_side side);

/// Checks the rest. A copy from the problem's A, with k along its rows, to its D, whose rows are
/// padded to n.
Problem checked_copy(const wavemm_matrix& operand, wavemm_side side, const wavemm_matrix& packed);

/// The orientation that back ends see: n is the dimension along which D is densest. A vector D is
/// therefore one row.
Problem normalised(const Problem& problem);

std::string to_string(const Problem& problem);

}  // namespace wavemm
