#include "cpu/weights.hpp"

#include <algorithm>
#include <array>

#include "core/fusion_arguments.hpp"
#include "cpu/routines.hpp"
#include "wavemm/wave/types.hpp"

namespace wavemm::cpu {
namespace {

/// Those of one scale.
template <class Integer, class Number>
void dequantize_run(const Operand& integers, Index first, Index count, int zero, float scale,
                    Number* numbers) {
  using wave::detail::get;
  const auto* bytes = static_cast<const wave::storage_t<Integer>*>(integers.data);
  const auto weight = [=](int integer) {
    return Number(static_cast<float>(integer - zero) * scale);
  };
  const Index stride = integers.row_stride;
  Index i = 0;
  if constexpr (std::is_same_v<Integer, wave::i4>) {
    if (stride == 1 && first % 2 == 0 && count >= 32) {
      std::array<Number, 16> of_nibble;
      for (int nibble = 0; nibble < 16; ++nibble) of_nibble[nibble] = weight((nibble ^ 8) - 8);
      for (const wave::u8* pair = bytes + first / 2; i + 1 < count; i += 2, ++pair) {
        numbers[i] = of_nibble[*pair & 15];
        numbers[i + 1] = of_nibble[*pair >> 4];
      }
    }
  }
  for (; i < count; ++i) numbers[i] = weight(get<Integer>(bytes, first + i * stride));
}

template <class Integer, class Number>
void dequantize_as(const Problem& problem, const Operand& integers, const Part& part,
                   Number* numbers) {
  const auto [scales, zeros] = dequantizer_of(problem);
  const Index block = problem.fused().b_scales.k_block;
  for (Index j = 0; j < part.cols; ++j) {
    for (Index i = 0, count = 0; i < part.rows; i += count) {
      const Index k = part.row + i, line = part.col + j;
      count = std::min(part.rows - i, block - k % block);
      const auto* of_zeros = static_cast<const wave::storage_t<Integer>*>(zeros.values.data);
      const int zero = of_zeros == nullptr
                           ? 0
                           : wave::detail::get<Integer>(
                                 of_zeros, zeros.skipped + zeros.index(part.batch, line, k));
      const float scale =
          static_cast<const Number*>(scales.values.data)[scales.index(part.batch, line, k)];
      dequantize_run<Integer>(integers,
                              integers.offset + i * integers.row_stride + j * integers.col_stride,
                              count, zero, scale, numbers + j * part.rows + i);
    }
  }
}

}  // namespace

Operand dequantize(const Problem& problem, const Operand& integers, const Part& part,
                   void* memory) {
  const auto into = [&](auto* numbers) {
    if (integers.type == Type::i4) return dequantize_as<wave::i4>(problem, integers, part, numbers);
    if (integers.type == Type::i8) return dequantize_as<wave::i8>(problem, integers, part, numbers);
    dequantize_as<wave::u8>(problem, integers, part, numbers);
  };
  problem.a.type == Type::f16 ? into(static_cast<wave::f16*>(memory))
                              : into(static_cast<wave::bf16*>(memory));
  return {memory, problem.a.type, 1, part.rows};
}

}  // namespace wavemm::cpu
