/** @file
 * Floating-point numbers of 8 and 16 bits. They convert to and from float, which does their
 * arithmetic. Conversion rounds to nearest, ties to even.
 */
#pragma once

#include "wavemm/wave/bits.hpp"

namespace wavemm::wave {
namespace detail {

/// What a format does with its last codes.
enum class Specials : unsigned char {
  ieee,      ///< The largest exponent holds the infinities and NaNs.
  one_nan,   ///< No infinity, and all ones is NaN.
  zero_nan,  ///< No infinity, and the code of -0 is NaN. The exponent's bias is one more.
};

template <int kExponentBits, int kMantissaBits, Specials kSpecials>
struct SmallFloat {
  static constexpr int kWidth = 1 + kExponentBits + kMantissaBits;

  Raw<kWidth / 8> bits;

  SmallFloat() = default;
  WAVEMM_HOST_DEVICE SmallFloat(float value) : bits(static_cast<Raw<kWidth / 8>>(encode(value))) {}
  WAVEMM_HOST_DEVICE operator float() const { return decode(bits); }

  WAVEMM_HOST_DEVICE SmallFloat& operator+=(float value) { return *this = decode(bits) + value; }
  WAVEMM_HOST_DEVICE SmallFloat& operator-=(float value) { return *this = decode(bits) - value; }
  WAVEMM_HOST_DEVICE SmallFloat& operator*=(float value) { return *this = decode(bits) * value; }
  WAVEMM_HOST_DEVICE SmallFloat& operator/=(float value) { return *this = decode(bits) / value; }

 private:
  static constexpr bool kIsHalf = kWidth == 16 && kExponentBits == 5;
  static constexpr int kShift = 23 - kMantissaBits;
  static constexpr u32 kBias = (1 << (kExponentBits - 1)) - (kSpecials != Specials::zero_nan);
  static constexpr u32 kRebias = (127 - kBias) << 23;
  static constexpr u32 kSign = 1 << (kWidth - 1);
  static constexpr u32 kNan = kSpecials == Specials::zero_nan ? kSign : kSign - 1;
  static constexpr u32 kInfinity =
      kSpecials == Specials::ieee ? kSign - (1 << kMantissaBits) : kNan;
  /// 8-bit formats saturate, as in both vendors' libraries.
  static constexpr u32 kOverflow = kWidth == 8 ? kInfinity - 1 : kInfinity;
  static constexpr u32 kFloatInfinity = 0x7f800000;

  /// A float whose last place is worth the smallest subnormal.
  WAVEMM_HOST_DEVICE static float subnormal_scale() {
    return bit_cast<float>(kRebias + ((kShift + 1) << 23));
  }

  WAVEMM_HOST_DEVICE static u32 encode(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (kWidth == 16) {
      u32 code;  // Converting a pair is faster than converting one.
      if constexpr (kIsHalf)
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(code) : "f"(0.F), "f"(value));
      if constexpr (!kIsHalf)
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(code) : "f"(0.F), "f"(value));
      return code;
    }
#elif defined(__AMDGCN__)
    if constexpr (kIsHalf) return bit_cast<u16>(static_cast<_Float16>(value));
#endif
    const u32 magnitude = bit_cast<u32>(value) & 0x7fffffff;
    const u32 rebiased = magnitude - kRebias;
    u32 code = (rebiased + (1 << (kShift - 1)) - 1 + (rebiased >> kShift & 1)) >> kShift;
    if (kRebias != 0 && magnitude < kRebias + (1 << 23)) {
      code = bit_cast<u32>(bit_cast<float>(magnitude) + subnormal_scale()) & 0x7fffff;
    }
    code = smaller(code, kOverflow);
    const bool negative = bit_cast<int>(value) < 0 && (code != 0 || kNan != kSign);
    return magnitude > kFloatInfinity ? kNan : code | (negative ? kSign : 0);
  }

  WAVEMM_HOST_DEVICE static float decode(u32 code) {
    if constexpr (kRebias == 0) return bit_cast<float>(code << kShift);
#ifdef __CUDA_ARCH__
    if constexpr (kIsHalf) {
      float value;
      asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<u16>(code)));
      return value;
    }
#elif defined(__AMDGCN__)
    if constexpr (kIsHalf) return bit_cast<_Float16>(static_cast<u16>(code));
#endif
    const u32 magnitude = code & (kSign - 1);
    u32 wide = (magnitude << kShift) + kRebias;
    if (magnitude < 1 << kMantissaBits) {
      const float scale = subnormal_scale();
      wide = bit_cast<u32>(bit_cast<float>(bit_cast<u32>(scale) + magnitude) - scale);
    }
    if (magnitude >= kInfinity || code == kNan) {
      wide = kSpecials == Specials::ieee && magnitude == kInfinity ? kFloatInfinity : 0x7fc00000;
    }
    return bit_cast<float>(wide | (code & kSign) << (32 - kWidth));
  }
};

}  // namespace detail

/// IEEE binary16.
struct f16 : detail::SmallFloat<5, 10, detail::Specials::ieee> {
  using SmallFloat::SmallFloat;
};
struct bf16 : detail::SmallFloat<8, 7, detail::Specials::ieee> {
  using SmallFloat::SmallFloat;
};

/// The OCP 8-bit formats of RDNA4, gfx950 and NVIDIA, which AMD calls fp8 and bf8.
struct e4m3 : detail::SmallFloat<4, 3, detail::Specials::one_nan> {
  using SmallFloat::SmallFloat;
};
struct e5m2 : detail::SmallFloat<5, 2, detail::Specials::ieee> {
  using SmallFloat::SmallFloat;
};

/// The 8-bit formats of gfx942. The same bits are worth half as much as in the OCP ones.
struct e4m3_fnuz : detail::SmallFloat<4, 3, detail::Specials::zero_nan> {
  using SmallFloat::SmallFloat;
};
struct e5m2_fnuz : detail::SmallFloat<5, 2, detail::Specials::zero_nan> {
  using SmallFloat::SmallFloat;
};

}  // namespace wavemm::wave
