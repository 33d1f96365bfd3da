// Element types, and their conversion to and from the type of their sums.
#pragma once

#include "kernels/common.hpp"

namespace wavemm::kernels {

using f32 = float;
using f64 = double;
struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};

template <class X, class Y>
inline constexpr bool kSame = false;
template <class X>
inline constexpr bool kSame<X, X> = true;

WAVEMM_DEVICE f64 widen(f64 value) { return value; }
WAVEMM_DEVICE f32 widen(f32 value) { return value; }
WAVEMM_DEVICE f32 widen(f16 value) {
  f32 wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
}
WAVEMM_DEVICE f32 widen(bf16 value) {
  f32 wide;
  asm("mov.b32 %0, %1;" : "=f"(wide) : "r"(u32{value.bits} << 16));
  return wide;
}

template <class T>
using SumOf = decltype(widen(T{}));

/// Two neighbours in a row.
template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T first, second;
};

/// The bits of a 16-bit pair, each rounded to nearest, ties to even.
template <class T>
WAVEMM_DEVICE u32 narrow_pair(f32 first, f32 second) {
  u32 bits;
  if constexpr (kSame<T, f16>) {  // NOLINT(bugprone-branch-clone): it cannot read assembly.
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
  }
  return bits;
}

template <class T>
WAVEMM_DEVICE T narrow(SumOf<T> value) {
  if constexpr (sizeof(T) == 2) {
    return {static_cast<u16>(narrow_pair<T>(value, 0))};
  } else {
    return value;
  }
}

}  // namespace wavemm::kernels
