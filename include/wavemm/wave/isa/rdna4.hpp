/** @file
 * WMMA on RDNA4. isa/select.hpp says what a family of instructions provides.
 */
#pragma once

#include "wavemm/wave/isa/amd.hpp"

namespace wavemm::wave::detail {

template <int kLanes>
struct Rdna4 {
  static constexpr int kLargestSide = 16;
  static constexpr int kPieces = 1;
  static constexpr bool kClamps = true, kOneLinePerLane = true;
  template <class T>
  static constexpr bool kTakes = kIsHalf<T> || kIsByte<T> || kIsNibble<T> || kIsOcp<T>;
  template <class T>
  static constexpr bool kSumsIn = kIsHalf<T>;

  template <class T>
  static constexpr int kDepth = kIsNibble<T> ? 32 : 16;

  template <class T, int kSide, bool kIsB>
  struct Operand : AtomShape<16, kDepth<T>, kLanes, 16 * kDepth<T> / kLanes> {
    WAVEMM_HOST_DEVICE static constexpr coordinate at(int lane, int slot) {
      // A wave of 32 holds 64 bits of k in each half, then the next in later slots. A wave of 64
      // gives those later slots to its upper lanes.
      constexpr int kRun = 64 / kBits<T>;
      const int narrow_slot = slot + lane / 32 * Operand::kSlots;
      return {lane % 16, narrow_slot % kRun + (lane / 16 % 2 + narrow_slot / kRun * 2) * kRun};
    }
  };

  template <bool kDouble, int kSide>
  struct Sums : AtomShape<16, 16, kLanes, 256 / kLanes> {
    WAVEMM_HOST_DEVICE static constexpr coordinate at(int lane, int slot) {
      return {slot + lane / 32 * 4 + lane / 16 % 2 * 8, lane % 16};
    }
  };

#define WAVEMM_WMMA(name, ...)                                   \
  {                                                              \
    if constexpr (kLanes == 32) {                                \
      c = __builtin_amdgcn_wmma_##name##_w32_gfx12(__VA_ARGS__); \
    } else {                                                     \
      c = __builtin_amdgcn_wmma_##name##_w64_gfx12(__VA_ARGS__); \
    }                                                            \
  }

  template <class A, class B, class Sum, int kSide, bool kClamp>
  WAVEMM_DEVICE static void issue(void* sums, const void* a_slots, const void* b_slots) {
    const auto a = read<Registers<A, 16 * kDepth<A> / kLanes>>(a_slots);
    const auto b = read<Registers<B, 16 * kDepth<B> / kLanes>>(b_slots);
    auto c = read<Registers<Sum, 256 / kLanes>>(sums);
    // clang-format off
    if constexpr (kSame<Sum, f16>) WAVEMM_WMMA(f16_16x16x16_f16, a, b, c)
    else if constexpr (kSame<Sum, bf16>) WAVEMM_WMMA(bf16_16x16x16_bf16, a, b, c)
    else if constexpr (kSame<A, f16>) WAVEMM_WMMA(f32_16x16x16_f16, a, b, c)
    else if constexpr (kSame<A, bf16>) WAVEMM_WMMA(f32_16x16x16_bf16, a, b, c)
    else if constexpr (kIsByte<A>) WAVEMM_WMMA(i32_16x16x16_iu8, kIsSigned<A>, a, kIsSigned<B>, b, c, kClamp)
    else if constexpr (kIsNibble<A>) WAVEMM_WMMA(i32_16x16x32_iu4, kIsSigned<A>, a, kIsSigned<B>, b, c, kClamp)
    else if constexpr (kSame<A, e4m3> && kSame<B, e4m3>) WAVEMM_WMMA(f32_16x16x16_fp8_fp8, a, b, c)
    else if constexpr (kSame<A, e4m3>) WAVEMM_WMMA(f32_16x16x16_fp8_bf8, a, b, c)
    else if constexpr (kSame<B, e4m3>) WAVEMM_WMMA(f32_16x16x16_bf8_fp8, a, b, c)
    else WAVEMM_WMMA(f32_16x16x16_bf8_bf8, a, b, c)
    // clang-format on
    write(sums, c);
  }

#undef WAVEMM_WMMA
};

}  // namespace wavemm::wave::detail
