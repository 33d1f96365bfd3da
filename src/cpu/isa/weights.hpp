// From integer weights to 16-bit numbers.
#pragma once

#include "cpu/isa/formats.hpp"

namespace wavemm::cpu {

template <class Isa, class Number>
void dequantize(const WeightRun& given) {
  using Numbers = Simd<Isa, Number>;
  using Bytes = Simd<Isa, std::uint8_t>;
  using Words = Isa::Words;
  constexpr int kLanes = Numbers::kLanes;
  const WeightRun run = given;  // A copy, which the stores cannot alias.
  const SmallIntegers<Isa> format{run.bits, run.sign};
  const auto* bytes = static_cast<const std::uint8_t*>(run.integers);
  const auto of_codes = [&](Words codes) {
    return Numbers::to_floats((codes ^ run.sign) - (run.sign + run.zero)) * run.scale;
  };
  const auto bits_of_codes = [&](Words codes) {
    if constexpr (std::is_same_v<Number, Bf16>) {
      // A NaN here has no low bits, so it needs no care of its own.
      const auto bits = reinterpret_cast<Words>(of_codes(codes));
      return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    } else {
      return Isa::extend(Isa::to_f16(of_codes(codes)));
    }
  };
  Index i = 0;
  if (run.stride == 1 && run.bits == 8) {
    for (; i + kLanes <= run.count; i += kLanes)
      Numbers::store(run.numbers + i, of_codes(Bytes::load(bytes + run.first + i)));
  } else if (run.stride == 1 && run.first % 2 == 0) {
    for (; i + 2 * kLanes <= run.count; i += 2 * kLanes) {
      const Words both = Bytes::load(bytes + (run.first + i) / 2);
      const Words pairs = bits_of_codes(both & 15) | bits_of_codes(both >> 4) << 16;
      __builtin_memcpy(run.numbers + i, &pairs, sizeof(pairs));
    }
  }
  for (; i < run.count; i += kLanes) {
    const Words integers =
        format.integers(bytes, run.first + i * run.stride, run.count - i, run.stride);
    Numbers::scatter(run.numbers + i, Numbers::to_floats(integers - run.zero) * run.scale,
                     run.count - i);
  }
}

}  // namespace wavemm::cpu
