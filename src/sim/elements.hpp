#pragma once

#include <bit>
#include <cstdint>

#include "wavemm/sim/calls.hpp"

// The formats of matrix elements. The conversions have no branches, so their loops vectorise.
namespace wavemm::sim {

constexpr int bits_of(detail::Element element) {
  using enum detail::Element;
  if (element == f64) return 64;
  if (element == f32 || element == tf32 || element == i32) return 32;
  if (element == f16 || element == bf16) return 16;
  return element == i4 || element == u4 ? 4 : 8;
}

constexpr float from_bits(std::uint32_t bits) { return std::bit_cast<float>(bits); }
constexpr std::uint32_t to_bits(float value) { return std::bit_cast<std::uint32_t>(value); }

constexpr std::uint32_t select(bool condition, std::uint32_t yes, std::uint32_t no) {
  const std::uint32_t mask = -static_cast<std::uint32_t>(condition);
  return (yes & mask) | (no & ~mask);
}

inline constexpr std::uint32_t kInfinity = 0x7f800000;
inline constexpr std::uint32_t kNan = 0x7fc00000;

/// As f32 bits, taking every exponent to be that of a number.
template <int kExponentBits, int kMantissaBits, int kBias>
constexpr std::uint32_t widen(std::uint32_t bits) {
  constexpr int kSignBit = kExponentBits + kMantissaBits;
  constexpr float kSmallest = from_bits((128 - kBias - kMantissaBits) << 23);
  const std::uint32_t magnitude = bits & ((1 << kSignBit) - 1);
  const std::uint32_t normal = (magnitude << (23 - kMantissaBits)) + ((127 - kBias) << 23);
  const std::uint32_t subnormal =
      to_bits(static_cast<float>(static_cast<int>(magnitude)) * kSmallest);
  return select(magnitude >> kMantissaBits == 0, subnormal, normal) | bits >> kSignBit << 31;
}

constexpr float from_f16(std::uint32_t bits) {
  return from_bits(widen<5, 10, 15>(bits) | select((bits & 0x7c00) == 0x7c00, kInfinity, 0));
}
constexpr float from_bf16(std::uint32_t bits) { return from_bits(bits << 16); }
constexpr float from_tf32(std::uint32_t bits) { return from_bits(bits & 0xffffe000); }
constexpr float from_e5m2(std::uint32_t bits) { return from_f16(bits << 8); }
constexpr float from_e4m3(std::uint32_t bits) {
  return from_bits(select((bits & 0x7f) == 0x7f, kNan, widen<4, 3, 7>(bits)));
}
constexpr float from_e4m3_fnuz(std::uint32_t bits) {
  return from_bits(select(bits == 0x80, kNan, widen<4, 3, 8>(bits)));
}
constexpr float from_e5m2_fnuz(std::uint32_t bits) {
  return from_bits(select(bits == 0x80, kNan, widen<5, 2, 16>(bits)));
}

// These round to nearest, ties to even.

constexpr std::uint16_t to_bf16(float value) {
  const std::uint32_t bits = to_bits(value);
  return select((bits & 0x7fffffff) > kInfinity, kNan, bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

constexpr std::uint16_t to_f16(float value) {
  const std::uint32_t magnitude = to_bits(value) & 0x7fffffff;
  // Beside 0.5, an f32's last place is that of a subnormal f16.
  const std::uint32_t subnormal = to_bits(from_bits(magnitude) + 0.5F) - to_bits(0.5F);
  const std::uint32_t normal =
      (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const std::uint32_t finite = select(magnitude < to_bits(0x1p-14F), subnormal, normal);
  const std::uint32_t special = select(magnitude > kInfinity, 0x7e00, 0x7c00);
  return select(magnitude < to_bits(0x1p16F), finite, special) | (to_bits(value) >> 16 & 0x8000);
}

/// Zero, with the value's sign, in place of anything below `smallest`.
constexpr float flush_below(float value, float smallest) {
  const std::uint32_t bits = to_bits(value);
  return from_bits(select((bits & 0x7fffffff) < to_bits(smallest), bits & 0x80000000, bits));
}

inline constexpr int kMaxElements = 1024;

/// An operand's elements, lane after lane.
union alignas(64) RawElements {
  std::uint8_t u8[4 * kMaxElements];
  std::uint16_t u16[2 * kMaxElements];
  std::uint32_t u32[kMaxElements];
  float f32[kMaxElements];
  double f64[kMaxElements / 2];
};

/// Small integers, and their sums of products, are exact in f32.
inline void decode(const RawElements& in, detail::Element element, int count,
                   float* __restrict values) {
  const auto each = [&](const auto& value_of) {
    for (int i = 0; i < count; ++i) values[i] = static_cast<float>(value_of(i));
  };
  const auto nibble = [&](int i) { return in.u8[i / 2] >> i % 2 * 4 & 15; };
  using enum detail::Element;
  switch (element) {
    case tf32:
      return each([&](int i) { return from_tf32(in.u32[i]); });
    case f16:
      return each([&](int i) { return from_f16(in.u16[i]); });
    case bf16:
      return each([&](int i) { return from_bf16(in.u16[i]); });
    case e4m3:
      return each([&](int i) { return from_e4m3(in.u8[i]); });
    case e5m2:
      return each([&](int i) { return from_e5m2(in.u8[i]); });
    case e4m3_fnuz:
      return each([&](int i) { return from_e4m3_fnuz(in.u8[i]); });
    case e5m2_fnuz:
      return each([&](int i) { return from_e5m2_fnuz(in.u8[i]); });
    case i8:
      return each([&](int i) { return static_cast<std::int8_t>(in.u8[i]); });
    case u8:
      return each([&](int i) { return in.u8[i]; });
    case i4:
      return each([&](int i) { return (nibble(i) ^ 8) - 8; });
    case u4:
      return each(nibble);
    default:
      return each([&](int i) { return in.f32[i]; });
  }
}

}  // namespace wavemm::sim
