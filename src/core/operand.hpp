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

  [[nodiscard]] bool given() const { return data != nullptr; }

  [[nodiscard]] Operand transposed() const {
    return {data, type, col_stride, row_stride, batch_stride, conjugate, indirect, buffer, offset};
  }
  /// From that element on. Not for a buffer.
  [[nodiscard]] Operand from(std::int64_t batch, std::int64_t row, std::int64_t col) const;

  bool operator==(const Operand&) const = default;
};

/// As the log shows it: "f16(64,1,0)".
std::string to_string(const Operand& operand);

}  // namespace wavemm
