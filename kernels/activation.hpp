// The activations, for GPUs and for the CPU.
#pragma once

#include "kernels/common.hpp"

// NOLINTBEGIN(modernize-use-std-numbers): kernels include no standard header.
namespace wavemm::kernels {

/// In the order of wavemm_activation's values.
enum class Activation : unsigned char { none, relu, gelu, gelu_tanh, silu, clamp };

/// The lowest power comes first.
template <class... Higher>
WAVEMM_HOST_DEVICE float polynomial([[maybe_unused]] float x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
    return constant + x * polynomial(x, higher...);
  }
}

/// Within two units in the last place, or 0 or infinity near the ends of f32's range.
WAVEMM_HOST_DEVICE float two_to_the(float x) {
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#elif defined(__AMDGCN__)
  return __builtin_amdgcn_exp2f(x);
#else
  // A host's library would not vectorise.
  using wave::detail::bit_cast;
  constexpr float kRounder = 0x1.8p23F;
  const float inside = smaller(x < -127 ? -127 : x, 128.F);
  const float rounded = inside + kRounder;
  return bit_cast<float>((bit_cast<u32>(rounded) + 127) << 23) *
         polynomial(inside - (rounded - kRounder), 1, 0.69314718F, 0.24022646F, 0.055503286F,
                    0.0096184891F, 0.0013399936F, 0.00015345823F);
#endif
}

/// x / (1 + 2^power).
WAVEMM_HOST_DEVICE float times_sigmoid(float x, float power) {
  float divisor = 1 + two_to_the(power);
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(divisor));
  return x * divisor;
#elif defined(__AMDGCN__)
  return x * __builtin_amdgcn_rcpf(divisor);
#else
  return x / divisor;
#endif
}

/// x times the normal distribution function, whose tail is 2 to a fitted polynomial, within 2e-7.
WAVEMM_HOST_DEVICE float gelu(float x) {
  using wave::detail::bit_cast;
  const float size = smaller(bit_cast<float>(bit_cast<u32>(x) & 0x7fffffff), 16.F);
  const float tail =
      two_to_the(polynomial(size, -0.99999964F, -1.1511253F, -0.45903626F, -0.053024601F,
                            0.0078162393F, -0.00068667793F, 2.3709690e-05F));
  return (x < 0 ? 0 : x) - size * tail;
}

/// Calls `apply` with the activation's function, unless there is none. Each passes a NaN on. f64
/// has only ReLU and clamp.
template <class Value, class Apply>
WAVEMM_HOST_DEVICE void with_activation(Activation activation, Value least, Value most,
                                        Apply apply) {
  if (activation == Activation::relu) return apply([](Value x) { return x < 0 ? Value{0} : x; });
  if (activation == Activation::clamp) {
    return apply([=](Value x) { return smaller(x < least ? least : x, most); });
  }
  if constexpr (sizeof(Value) == 4) {
    constexpr float kMinusLog2E = -1.44269504F;
    // (1 + tanh(u)) / 2 is the sigmoid of 2u.
    constexpr float kLinear = kMinusLog2E * 1.59576912F, kCubic = kLinear * 0.044715F;
    if (activation == Activation::gelu) return apply([](float x) { return gelu(x); });
    if (activation == Activation::gelu_tanh) {
      return apply([](float x) { return times_sigmoid(x, x * (kLinear + kCubic * (x * x))); });
    }
    if (activation == Activation::silu) {
      return apply([](float x) { return times_sigmoid(x, kMinusLog2E * x); });
    }
  }
}

}  // namespace wavemm::kernels
// NOLINTEND(modernize-use-std-numbers)
