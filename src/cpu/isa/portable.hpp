// The compiler's own 128-bit vectors: SSE2 on x86-64, NEON on Arm.
#pragma once

#include "cpu/isa/simd.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace wavemm::cpu {

/// A base for the traits `Self`, whose internal linkage its functions then share.
template <class Self>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): traits are never constructed.
struct PortableTraits : Registers<16> {
  static constexpr int kRegisters = 16;
  using Integers = Vector<std::int32_t, 4>;

  template <class T>
  static constexpr int kLanesOf = sizeof(T) == 8 ? 2 : 4;

  template <class Vec>
  static Vec fma(Vec a, Vec b, Vec c) {
    return a * b + c;
  }

  static Words add_pairs(Words a, Words b, Words c) {
#ifdef __SSE2__  // It has no 32-bit multiplication for the other form.
    return c + reinterpret_cast<Words>(
                   _mm_madd_epi16(reinterpret_cast<__m128i>(a), reinterpret_cast<__m128i>(b)));
#else
    const auto high = [](Words pairs) { return reinterpret_cast<Integers>(pairs) >> 16; };
    return c + reinterpret_cast<Words>(high(a) * high(b) + high(a << 16) * high(b << 16));
#endif
  }

  template <class T>
  static Vector<T, kLanesOf<T>> load_part(const T* from, Index count) {
    return LaneByLane<Self, kLanesOf<T>>::load(from, count);
  }
  template <class T>
  static void store_part(T* to, Vector<T, kLanesOf<T>> v, Index count) {
    LaneByLane<Self, kLanesOf<T>>::store(to, v, count);
  }

  static Sixteen look_up(Sixteen table, Sixteen codes) {
    for (int i = 0; i < 16; ++i) codes[i] = table[codes[i]];
    return codes;
  }

  static Words extend(Octets bits) { return __builtin_convertvector(bits, Words); }
  static Words extend(Halves bits) { return __builtin_convertvector(bits, Words); }

  /// The difference between the exponent biases of f32 and f16, in f32's exponent field.
  static constexpr std::int32_t kRebias = (127 - 15) << 23;

  static Floats from_f16(Halves halves) {
    const Words bits = extend(halves);
    const auto magnitude = reinterpret_cast<Integers>(bits & 0x7fff);
    const Integers normal = (magnitude << 13) + kRebias;
    const Floats subnormal = __builtin_convertvector(magnitude, Floats) * 0x1p-24F;
    Integers result = magnitude < 0x400 ? reinterpret_cast<Integers>(subnormal) : normal;
    result = magnitude >= 0x7c00 ? normal + kRebias : result;
    return reinterpret_cast<Floats>(reinterpret_cast<Words>(result) | (bits & 0x8000) << 16);
  }

  static Halves to_f16(Floats v) {
    const auto bits = reinterpret_cast<Words>(v);
    const auto magnitude = reinterpret_cast<Integers>(bits & 0x7fffffff);
    const Integers is_small = magnitude < kRebias + (1 << 23);
    const Words nearest_even = (bits & 0x7fffffff) + 0xfff + (bits >> 13 & 1);
    const Integers normal = reinterpret_cast<Integers>(nearest_even >> 13) - (kRebias >> 13);
    // The last bit of 0.5 is worth 2^-24, so this sum rounds to a subnormal f16.
    const Floats aligned = reinterpret_cast<Floats>(magnitude & is_small) + 0.5F;
    Integers result = is_small ? reinterpret_cast<Integers>(aligned) & 0x7ff : normal;
    result = result > 0x7c00 ? 0x7c00 : result;
    result = magnitude > 0x7f800000 ? 0x7e00 : result;
    return __builtin_convertvector(reinterpret_cast<Words>(result) | (bits >> 16 & 0x8000), Halves);
  }
};

}  // namespace wavemm::cpu
