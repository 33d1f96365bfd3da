// What the host and the kernels both compile. Nothing under kernels/ includes a standard or vendor
// header: run-time compilers have none, and parsing them would slow the first call.
#pragma once

#include "wavemm/wave/bits.hpp"

namespace wavemm::kernels {

using wave::detail::i64, wave::detail::u64, wave::detail::u32, wave::detail::u16;
using wave::detail::smaller;

/// Divides numbers under 2^31 by a multiplication and a shift, since GPUs have no divider.
struct Divisor {
  u32 value = 1;
  u32 multiplier = 1;
  u32 shift = 0;

  WAVEMM_HOST_DEVICE static constexpr Divisor of(u32 value) {
    u32 shift = 31;
    while ((u64{1} << (shift - 31)) < value) ++shift;
    return {value, static_cast<u32>(((u64{1} << shift) + value - 1) / value), shift};
  }

  struct Result {
    u32 quotient, remainder;
  };

  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr Result divide(u32 dividend) const {
    const auto quotient = static_cast<u32>(u64{dividend} * multiplier >> shift);
    return {quotient, dividend - quotient * value};
  }
};

/// An operand in global memory. Strides count elements.
///
/// A complex one is taken as real, with a column for each part. Its col_stride is 1 if it is dense,
/// and else counts from one pair of columns to the next.
struct Strided {
  void* data;
  i64 row_stride, col_stride, batch_stride;
  i64 offset;     ///< Of the first element.
  bool indirect;  ///< `data` holds the matrices' addresses, which batch_stride counts.

  // A matrix begins start() elements after base().
  [[nodiscard]] WAVEMM_HOST_DEVICE void* base(i64 batch) const {
    return indirect ? static_cast<void* const*>(data)[batch * batch_stride] : data;
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE i64 start(i64 batch) const {
    return offset + (indirect ? 0 : batch * batch_stride);
  }

  template <class T>
  [[nodiscard]] WAVEMM_HOST_DEVICE T* at(i64 batch, i64 row, i64 col) const {
    return static_cast<T*>(base(batch)) + (start(batch) + row * row_stride + col * col_stride);
  }

  /// From the start of a row to a column of a complex operand.
  [[nodiscard]] WAVEMM_HOST_DEVICE i64 to_part(i64 col) const {
    return col_stride == 1 ? col : (col >> 1) * col_stride + (col & 1);
  }
};

}  // namespace wavemm::kernels
