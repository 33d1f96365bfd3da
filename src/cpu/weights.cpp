#include "cpu/weights.hpp"

#include "core/fusion_arguments.hpp"

namespace wavemm::cpu {

Operand dequantize(const Machine& machine, const Problem& problem, const Operand& integers,
                   const Part& part, void* memory) {
  const auto [scales, zeros] = dequantizer_of(problem);
  const Index block = problem.fused().b_scales.k_block;
  const int bits = bits_of(integers.type);
  for (Index j = 0; j < part.cols; ++j) {
    machine.isa[problem.a.type].dequantize(
        {.integers = static_cast<const std::uint8_t*>(integers.data),
         .first = integers.offset + j * integers.col_stride,
         .stride = integers.row_stride,
         .count = part.rows,
         .bits = bits,
         .sign = integers.type == Type::u8 ? 0 : 1U << (bits - 1),
         .in_first_group = block - part.row % block,
         .in_each_group = block,
         .scales = static_cast<const std::uint16_t*>(scales.values.data) +
                   scales.index(part.batch, part.col + j, part.row),
         .scale_stride = scales.values.col_stride,
         .zeros = static_cast<const std::uint8_t*>(zeros.values.data),
         .first_zero = zeros.skipped + zeros.index(part.batch, part.col + j, part.row),
         .zero_stride = zeros.values.col_stride,
         .numbers = static_cast<std::uint16_t*>(memory) + j * part.rows});
  }
  return {memory, problem.a.type, 1, part.rows};
}

}  // namespace wavemm::cpu
