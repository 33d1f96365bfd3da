// f32 as three bf16 parts, and the guard that says whether A and B suit that.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/numbers.cuh"
#include "wavemm/wave/lanes.hpp"

namespace wavemm::kernels::split {

inline constexpr int kParts = 3, kTerms = 6;

/// Which part of A or of B is in a term of the product. The smallest terms come first, because
/// matrix units truncate as they add. The three that are left out are about 2^-25 of the first.
WAVEMM_HOST_DEVICE constexpr int part_in(int term, bool of_b) {
  constexpr int kOfA[] = {2, 0, 1, 1, 0, 0}, kOfB[] = {0, 2, 1, 0, 1, 0};
  return of_b ? kOfB[term] : kOfA[term];
}

/// Takes the largest part off `rest`. It rounds to nearest, but never up to the next power of two,
/// so that f32 holds the sum of any of the parts exactly.
WAVEMM_DEVICE bf16 take_part(f32& rest) {
  const auto bits = bit_cast<u32>(rest);
  const u32 part = smaller(bits + 0x8000, bits | 0x7fffff) & 0xffff0000;
  rest -= bit_cast<f32>(part);
  return bit_cast<bf16>(static_cast<u16>(part >> 16));
}

/// Follows the magnitudes of the numbers that a thread splits.
class Range {
 public:
  WAVEMM_DEVICE void add(f32 value) {
    const u32 magnitude = bit_cast<u32>(value) << 1;
    below_least_ = smaller(below_least_, magnitude - 1);  // Zero wraps, and so does not count.
    most_ = most_ < magnitude ? magnitude : most_;
  }

  /// The least biased exponent, or 0 if a product might overflow or is not finite.
  [[nodiscard]] WAVEMM_DEVICE u32 mark() const {
    return most_ >> 24 >= 127 + 63 ? 0 : below_least_ >> 24;
  }

 private:
  u32 below_least_ = ~0U, most_ = 0;
};

/// The least of each lane's value. The whole wave must call this.
WAVEMM_DEVICE u32 least_in_wave(u32 value) {
  WAVEMM_UNROLL
  for (int bit = 1; bit < wave::kWaveSize; bit *= 2) {
    value = smaller(value, wave::shuffle(value, wave::lane_index() ^ bit));
  }
  return value;
}

/// Whether the parts hold every number, and they and the products stay clear of the subnormals.
/// The whole wave must call this.
WAVEMM_DEVICE bool was_exact(const Marks& marks) {
  constexpr u32 kLeastExponent = 127 - 103, kLeastOfProduct = 2 * 127 - 103;
  u32 least[2] = {255, 255};
  WAVEMM_UNROLL_BY(4)
  for (u32 i = wave::lane_index() * Marks::kPerLoad; i < marks.count;
       i += wave::kWaveSize * Marks::kPerLoad) {
    const auto some = load_aligned<Raw<16>>(marks.pairs + 2 * i);
    WAVEMM_UNROLL
    for (int j = 0; j < 16; ++j) {
      least[j % 2] = smaller(least[j % 2], some.words[j / 4] >> j % 4 * 8 & 255);
    }
  }
  const u32 a = least_in_wave(least[0]), b = least_in_wave(least[1]);
  return smaller(a, b) >= kLeastExponent && a + b >= kLeastOfProduct;
}

}  // namespace wavemm::kernels::split
