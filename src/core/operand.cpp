#include "core/operand.hpp"

#include "core/formatted.hpp"

namespace wavemm {

Operand Operand::from(std::int64_t batch, std::int64_t row, std::int64_t col) const {
  Operand moved = *this;
  if (data == nullptr) return moved;
  moved.offset += row * row_stride + col * col_stride;
  if (indirect) {
    moved.data = static_cast<void**>(data) + batch * batch_stride;
    return moved;
  }
  const std::int64_t bits = (moved.offset + batch * batch_stride) * bits_of(type);
  moved.data = static_cast<char*>(data) + (bits >> 3);
  moved.offset = (bits & 7) / 4;
  return moved;
}

std::string to_string(const Operand& operand) {
  return formatted("{}({},{},{}){}", name_of(operand.type), operand.row_stride, operand.col_stride,
                   operand.indirect ? "pointers" : fmt::to_string(operand.batch_stride),
                   operand.conjugate ? "*" : "");
}

}  // namespace wavemm
