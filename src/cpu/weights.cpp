#include "cpu/weights.hpp"

#include <algorithm>

#include "core/fusion_arguments.hpp"
#include "wavemm/wave/types.hpp"

namespace wavemm::cpu {
namespace {

int zero_at(const kernels::Blocks& zeros, Type type, Index batch, Index line, Index k) {
  const auto* bytes = static_cast<const wave::u8*>(zeros.values.data);
  if (bytes == nullptr) return 0;
  const Index at = zeros.skipped + zeros.index(batch, line, k);
  if (type == Type::i4) return wave::detail::get<wave::i4>(bytes, at);
  return type == Type::i8 ? (bytes[at] ^ 0x80) - 0x80 : bytes[at];
}

float scale_at(const kernels::Blocks& scales, Type type, Index batch, Index line, Index k) {
  using wave::detail::read;
  const auto* at =
      static_cast<const std::uint16_t*>(scales.values.data) + scales.index(batch, line, k);
  return type == Type::f16 ? float{read<wave::f16>(at)} : float{read<wave::bf16>(at)};
}

}  // namespace

Operand dequantize(const Machine& machine, const Problem& problem, const Operand& integers,
                   const Part& part, void* memory) {
  const auto [scales, zeros] = dequantizer_of(problem);
  const Index block = problem.fused().b_scales.k_block, in_first = block - part.row % block;
  const int bits = bits_of(integers.type);
  for (Index j = 0; j < part.cols; ++j) {
    for (Index i = 0, count = 0; i < part.rows; i += count) {
      count = std::min(part.rows - i, i == 0 ? in_first : block);
      machine.isa[problem.a.type].dequantize(
          {.integers = integers.data,
           .first = integers.offset + i * integers.row_stride + j * integers.col_stride,
           .stride = integers.row_stride,
           .count = count,
           .bits = bits,
           .sign = integers.type == Type::u8 ? 0 : 1U << (bits - 1),
           .zero = static_cast<std::uint32_t>(
               zero_at(zeros, integers.type, part.batch, part.col + j, part.row + i)),
           .scale = scale_at(scales, problem.a.type, part.batch, part.col + j, part.row + i),
           .numbers = static_cast<std::uint16_t*>(memory) + j * part.rows + i});
    }
  }
  return {memory, problem.a.type, 1, part.rows};
}

}  // namespace wavemm::cpu
