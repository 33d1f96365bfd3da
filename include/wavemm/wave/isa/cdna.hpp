/** @file
 * MFMA on CDNA. isa/select.hpp says what a family of instructions provides.
 */
#pragma once

#include "wavemm/wave/isa/amd.hpp"

namespace wavemm::wave::detail {

#if WAVEMM_SIMULATED
using BuiltinBf16 = u16;  // Host compilers may lack the type.
#else
using BuiltinBf16 = __bf16;
#endif

template <int kGfx>
struct Cdna {
  static constexpr int kLargestSide = 32;
  static constexpr int kPieces = 1;
  static constexpr bool kClamps = false, kOneLinePerLane = true;
  template <class T>
  static constexpr bool kTakes =
      kOneOf<T, f16, bf16, float, i8> || (kGfx != 0x908 && kSame<T, double>) ||
      (kGfx == 0x942 && (kIsFnuz<T> || kSame<T, tf32>)) || (kGfx == 0x950 && kIsOcp<T>);
  template <class T>
  static constexpr bool kSumsIn = false;

  /// A lane's share of an operand in this generation's deepest instruction.
  template <class T>
  WAVEMM_HOST_DEVICE static constexpr int slots() {
    if (kSame<T, f16>) return kGfx == 0x950 ? 8 : 4;
    if (kSame<T, bf16>) return kGfx == 0x950 ? 8 : kGfx == 0x908 ? 2 : 4;
    if (kSame<T, i8>) return kGfx == 0x950 ? 16 : kGfx == 0x942 ? 8 : 4;
    return kOneOf<T, float, double> ? 1 : 64 / kBits<T>;
  }

  template <class T, int kSide, bool kIsB>
  struct Operand : AtomShape<kSide, slots<T>() * 64 / kSide, 64, slots<T>()> {
    WAVEMM_HOST_DEVICE static constexpr coordinate at(int lane, int slot) {
      return {lane % kSide, lane / kSide * Operand::kSlots + slot};
    }
  };

  template <bool kDouble, int kSide>
  struct Sums : AtomShape<kSide, kSide, 64, kSide * kSide / 64> {
    WAVEMM_HOST_DEVICE static constexpr coordinate at(int lane, int slot) {
      constexpr int kRun = kDouble ? 1 : 4;
      return {slot % kRun + (lane / kSide + slot / kRun * (64 / kSide)) * kRun, lane % kSide};
    }
  };

#define WAVEMM_MFMA(sum, small, large)                                   \
  {                                                                      \
    if constexpr (kSide == 16) {                                         \
      c = __builtin_amdgcn_mfma_##sum##_16x16x##small(a, b, c, 0, 0, 0); \
    } else {                                                             \
      c = __builtin_amdgcn_mfma_##sum##_32x32x##large(a, b, c, 0, 0, 0); \
    }                                                                    \
  }

  template <class A, class B, class Sum, int kSide, bool kClamp>
  WAVEMM_DEVICE static void issue(void* sums, const void* a_slots, const void* b_slots) {
    constexpr int kSlots = slots<A>();
    using Input = Either<
        kBits<A> == 8 && kSlots == 8, long,
        Either<kSame<A, bf16> && kSlots == 8, Vector<BuiltinBf16, kSlots>, Registers<A, kSlots>>>;
    const auto a = read<Input>(a_slots);
    const auto b = read<Input>(b_slots);
    auto c = read<Registers<Sum, kSide * kSide / 64>>(sums);
    // clang-format off
    if constexpr (kSame<A, double>) { c = __builtin_amdgcn_mfma_f64_16x16x4f64(a, b, c, 0, 0, 0); }
    else if constexpr (kSame<A, float>) WAVEMM_MFMA(f32, 4f32, 2f32)
    else if constexpr (kSame<A, tf32>) WAVEMM_MFMA(f32, 8_xf32, 4_xf32)
    else if constexpr (kSame<A, f16> && kSlots == 4) WAVEMM_MFMA(f32, 16f16, 8f16)
    else if constexpr (kSame<A, f16>) WAVEMM_MFMA(f32, 32_f16, 16_f16)
    else if constexpr (kSame<A, bf16> && kSlots == 2) WAVEMM_MFMA(f32, 8bf16, 4bf16)
    else if constexpr (kSame<A, bf16> && kSlots == 4) WAVEMM_MFMA(f32, 16bf16_1k, 8bf16_1k)
    else if constexpr (kSame<A, bf16>) WAVEMM_MFMA(f32, 32_bf16, 16_bf16)
    else if constexpr (kSame<A, i8> && kSlots == 4) WAVEMM_MFMA(i32, 16i8, 8i8)
    else if constexpr (kSame<A, i8> && kSlots == 8) WAVEMM_MFMA(i32, 32_i8, 16_i8)
    else if constexpr (kSame<A, i8>) WAVEMM_MFMA(i32, 64_i8, 32_i8)
    else if constexpr (kIsFp8<A> && kIsFp8<B>) WAVEMM_MFMA(f32, 32_fp8_fp8, 16_fp8_fp8)
    else if constexpr (kIsFp8<A>) WAVEMM_MFMA(f32, 32_fp8_bf8, 16_fp8_bf8)
    else if constexpr (kIsFp8<B>) WAVEMM_MFMA(f32, 32_bf8_fp8, 16_bf8_fp8)
    else WAVEMM_MFMA(f32, 32_bf8_bf8, 16_bf8_bf8)
    // clang-format on
    write(sums, c);
  }

#undef WAVEMM_MFMA

 private:
  template <class T>
  static constexpr bool kIsFp8 = kOneOf<T, e4m3, e4m3_fnuz>;
};

}  // namespace wavemm::wave::detail
