// Integer weights become numbers in registers, two at a time.
#pragma once

#include "kernels/numbers.cuh"

namespace wavemm::kernels {

/// The pair of weights from the `nth` on in a word, as (integer - zero) * scale, rounded once. An
/// integer becomes a float by taking the place of a constant's last bits.
template <class Integer, class Number>
WAVEMM_DEVICE u32 dequantized_pair(u32 word, int nth, int zero, Number scale) {
  constexpr int kBits = wave::detail::kBits<Integer>;
  constexpr u32 kMask = (1 << kBits) - 1, kSign = kSame<Integer, u8> ? 0 : 1 << (kBits - 1);
#ifdef __CUDA_ARCH__
  if constexpr (kBits == 4) {
    constexpr u32 kBoth = 0x10001, kOffset = (kSame<Number, f16> ? 0x6400 : 0x4300) | kSign;
    const u32 minus_zero = (0x8000 + kOffset + zero) * kBoth, scales = bit_cast<u16>(scale) * kBoth;
    u32 pair;
#define WAVEMM_DEQUANTIZE(type, one)                                                       \
  asm("{ .reg .b32 x, one, nothing; mov.b32 one, " one                                     \
      "; mov.b32 nothing, 0x80008000;"                                                     \
      "prmt.b32 x, %1, %2, %3; lop3.b32 x, x, 0x000f000f, %4, 0x6a;"                       \
      "fma.rn." type " x, x, one, %5; fma.rn." type " %0, x, %6, nothing; }"               \
      : "=r"(pair)                                                                         \
      : "r"(word), "r"(word >> 4), "r"(0x0400 + 0x0101 * (nth / 2)), "r"(kOffset * kBoth), \
        "r"(minus_zero), "r"(scales))
    if constexpr (kSame<Number, f16>) WAVEMM_DEQUANTIZE("f16x2", "0x3c003c00");
    if constexpr (kSame<Number, bf16>) WAVEMM_DEQUANTIZE("bf16x2", "0x3f803f80");
#undef WAVEMM_DEQUANTIZE
    return pair;
  }
#endif
  constexpr u32 kOffset = 0x4b400000 | kSign;
  const auto weight = [&](int i) {
    u32 bits = (word >> i * kBits & kMask) ^ kOffset;
#ifdef __CUDA_ARCH__
    asm("prmt.b32 %0, %1, %2, %3;"
        : "=r"(bits)
        : "r"(word ^ kSign * 0x01010101), "r"(kOffset), "r"(0x7650 + i));
#endif
    return (bit_cast<f32>(bits) - bit_cast<f32>(kOffset + zero)) * convert<f32>(scale);
  };
  return narrow_pair<Number>(weight(nth), weight(nth + 1));
}

}  // namespace wavemm::kernels
