/** @file
 * WMMA on RDNA3 and 3.5. isa/select.hpp says what a family of instructions provides.
 */
#pragma once

#include "wavemm/wave/isa/amd.hpp"

namespace wavemm::wave::detail {

template <int kLanes>
struct Rdna3 {
  static constexpr int kLargestSide = 16;
  static constexpr int kPieces = 1;
  static constexpr bool kClamps = true, kOneLinePerLane = true;
  template <class T>
  static constexpr bool kTakes = kIsHalf<T> || kIsByte<T> || kIsNibble<T>;
  template <class T>
  static constexpr bool kSumsIn = kIsHalf<T>;

  /// Every 16 lanes hold the whole operand.
  template <class T, int kSide, bool kIsB>
  struct Operand : AtomShape<16, 16, kLanes, 16> {
    WAVEMM_HOST_DEVICE static constexpr coordinate at(int lane, int slot) {
      return {lane % 16, slot};
    }
  };

  template <bool kDouble, int kSide>
  struct Sums : AtomShape<16, 16, kLanes, 256 / kLanes> {
    WAVEMM_HOST_DEVICE static constexpr coordinate at(int lane, int slot) {
      return {lane / 16 + slot * (kLanes / 16), lane % 16};
    }
  };

#define WAVEMM_WMMA(name, ...)                             \
  {                                                        \
    if constexpr (kLanes == 32) {                          \
      c = __builtin_amdgcn_wmma_##name##_w32(__VA_ARGS__); \
    } else {                                               \
      c = __builtin_amdgcn_wmma_##name##_w64(__VA_ARGS__); \
    }                                                      \
  }

  template <class A, class B, class Sum, int kSide, bool kClamp>
  WAVEMM_DEVICE static void issue(void* sums, const void* a_slots, const void* b_slots) {
    constexpr int kSlots = 256 / kLanes;
    const auto a = read<Registers<A, 16>>(a_slots);
    const auto b = read<Registers<B, 16>>(b_slots);
    // clang-format off
    if constexpr (kIsHalf<Sum>) {
      // Each sum has the low half of a register to itself. Read and written one by one, they stay
      // there from one turn of a loop to the next; as a vector, they would be packed each time.
      using Half = Registers<Sum, 1>;
      Registers<Sum, 2 * kSlots> c;  // Clearing the high halves would cost an instruction each.
      if constexpr (WAVEMM_SIMULATED) c = decltype(c){};
      WAVEMM_UNROLL
      for (int i = 0; i < kSlots; ++i) c[2 * i] = read<Half>(static_cast<Sum*>(sums) + i);
      if constexpr (kSame<Sum, f16>) WAVEMM_WMMA(f16_16x16x16_f16, a, b, c, false)
      if constexpr (kSame<Sum, bf16>) WAVEMM_WMMA(bf16_16x16x16_bf16, a, b, c, false)
      WAVEMM_UNROLL
      for (int i = 0; i < kSlots; ++i) write(static_cast<Sum*>(sums) + i, Half{c[2 * i]});
    } else {
      auto c = read<Registers<Sum, kSlots>>(sums);
      if constexpr (kSame<A, f16>) WAVEMM_WMMA(f32_16x16x16_f16, a, b, c)
      if constexpr (kSame<A, bf16>) WAVEMM_WMMA(f32_16x16x16_bf16, a, b, c)
      if constexpr (kIsByte<A>) WAVEMM_WMMA(i32_16x16x16_iu8, kIsSigned<A>, a, kIsSigned<B>, b, c, kClamp)
      if constexpr (kIsNibble<A>) WAVEMM_WMMA(i32_16x16x16_iu4, kIsSigned<A>, a, kIsSigned<B>, b, c, kClamp)
      write(sums, c);
    }
    // clang-format on
  }

#undef WAVEMM_WMMA
};

}  // namespace wavemm::wave::detail
