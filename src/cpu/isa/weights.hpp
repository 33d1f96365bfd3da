// From integer weights to 16-bit numbers.
#pragma once

#include "cpu/isa/formats.hpp"

namespace wavemm::cpu {

template <class Isa, class Number>
class Dequantizer {
 public:
  static void dequantize(const WeightLine& given) {
    const WeightLine line = given;  // A copy, which the stores cannot alias.
    for (Index group = 0, i = 0, count = 0; i < line.count; ++group, i += count) {
      count = Numbers::min(line.count - i, group == 0 ? line.in_first_group : line.in_each_group);
      const Dequantizer self(line, group);
      self.convert(line.first + i * line.stride, count, line.numbers + i);
    }
  }

  WAVEMM_INLINE Dequantizer(const WeightLine& line, Index group)
      : line_(line), scale_(Numbers::load_part(line.scales + group * line.scale_stride, 1)[0]) {
    if (line.zeros == nullptr) return;
    const Index bit = (line.first_zero + group * line.zero_stride) * line.bits;
    zero_ = ((line.zeros[bit >> 3] >> (bit & 7) & ((1U << line.bits) - 1)) ^ line.sign) - line.sign;
  }

  /// Rounded to Number, and widened again.
  [[nodiscard]] WAVEMM_INLINE Isa::Floats numbers_of(Isa::Words codes) const {
    if constexpr (std::is_same_v<Number, F16>) return Isa::from_f16(Isa::to_f16(unrounded(codes)));
    return reinterpret_cast<Isa::Floats>(in_high_half(codes) & 0xffff0000);
  }

 private:
  using Numbers = Simd<Isa, Number>;
  using Words = Isa::Words;
  static constexpr int kLanes = Numbers::kLanes;

  WAVEMM_INLINE void convert(Index first, Index count, std::uint16_t* numbers) const {
    Index i = 0;
    if (line_.stride == 1 && line_.bits == 8) {
      for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
        const Words two = Simd<Isa, std::uint16_t>::load(
            reinterpret_cast<const std::uint16_t*>(line_.integers + first + i));
        const Words pairs = pair_of(two & 255, two >> 8);
        __builtin_memcpy(numbers + i, &pairs, sizeof(pairs));
      }
    } else if (line_.stride == 1 && first % 2 == 0 && count >= 32) {
      i = count / 32 * 32;
      look_up_nibbles(line_.integers + first / 2, i, numbers);
    }
    const SmallIntegers<Isa> format{line_.bits, line_.sign};
    for (; i < count; i += kLanes) {
      const Words integers =
          format.integers(line_.integers, first + i * line_.stride, count - i, line_.stride);
      Numbers::scatter(numbers + i, Numbers::to_floats(integers - zero_) * scale_, count - i);
    }
  }

  [[nodiscard]] WAVEMM_INLINE Isa::Floats unrounded(Words codes) const {
    return Numbers::to_floats((codes ^ line_.sign) - (line_.sign + zero_)) * scale_;
  }

  [[nodiscard]] WAVEMM_INLINE Words in_high_half(Words codes) const {
    if constexpr (std::is_same_v<Number, F16>)
      return Isa::extend(Isa::to_f16(unrounded(codes))) << 16;
    // A NaN here has no low bits, so it needs no care of its own.
    const auto bits = reinterpret_cast<Words>(unrounded(codes));
    return bits + 0x7fff + (bits >> 16 & 1);
  }

  /// The bits of two numbers in each word.
  [[nodiscard]] WAVEMM_INLINE Words pair_of(Words low_codes, Words high_codes) const {
    return in_high_half(low_codes) >> 16 | (in_high_half(high_codes) & 0xffff0000);
  }

  /// There are only 16 numbers to choose among, so each is rounded once.
  WAVEMM_INLINE void look_up_nibbles(const std::uint8_t* bytes, Index count,
                                     std::uint16_t* numbers) const {
    Sixteen table[2];
    WAVEMM_UNROLL for (int first = 0; first < 8; first += kLanes) {
      Words evens;
      WAVEMM_UNROLL for (int i = 0; i < kLanes; ++i) evens[i] = 2 * (first + i);
      const Words pairs = pair_of(evens, evens + 1);
      __builtin_memcpy(&table[first / 4], &pairs, kLanes < 8 ? 16 : 32);
    }
    const Sixteen lows = pick<Alternate, 0>(table[0], table[1]);
    const Sixteen highs = pick<Alternate, 1>(table[0], table[1]);
    for (Index i = 0; i < count; i += 32) {
      Sixteen both;
      __builtin_memcpy(&both, bytes + i / 2, 16);
      const Sixteen codes[2] = {pick<Interleave, 0>(both & 15, both >> 4),
                                pick<Interleave, 1>(both & 15, both >> 4)};
      WAVEMM_UNROLL for (int half = 0; half < 2; ++half) {
        const Sixteen low = Isa::look_up(lows, codes[half]),
                      high = Isa::look_up(highs, codes[half]);
        const Sixteen early = pick<Interleave, 0>(low, high), late = pick<Interleave, 1>(low, high);
        __builtin_memcpy(numbers + i + 16 * half, &early, 16);
        __builtin_memcpy(numbers + i + 16 * half + 8, &late, 16);
      }
    }
  }

  using Alternate = Numbers::Alternate;
  struct Interleave {
    static constexpr int source(int half, int lane) { return lane % 2 * 16 + half * 8 + lane / 2; }
  };
  template <class Pattern, int Half>
  WAVEMM_INLINE static Sixteen pick(Sixteen a, Sixteen b) {
    return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
      return __builtin_shufflevector(a, b, Pattern::source(Half, Lane)...);
    }(std::make_integer_sequence<int, 16>{});
  }

  const WeightLine& line_;
  float scale_;
  std::uint32_t zero_ = 0;
};

}  // namespace wavemm::cpu
