// What is fused to a product: the kernels' arguments for it, and the order of its steps. The CPU
// takes the steps from here too.
#pragma once

#include "kernels/activation.hpp"

namespace wavemm::kernels {

/// From f32 to a type that kernels learn when they run.
enum class Rounding : unsigned char { none, to_f16, to_bf16 };

/// The steps of an epilogue beyond alpha and beta, as bits. A kernel's Config::kSteps has its own,
/// or kAny if its arguments say.
struct Steps {
  static constexpr u32 kRowScales = 1, kColScales = 2, kRowBias = 4, kColBias = 8, kBefore = 16;
  static constexpr u32 kGates = 32, kAmax = 64, kScale = 128;
  static constexpr u32 kActivationUnit = 1024, kAny = ~0U;

  u32 bits;

  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr bool has(u32 any) const { return (bits & any) != 0; }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr Activation activation() const {
    return static_cast<Activation>(bits / kActivationUnit);
  }

  // Those of a gated product's halves.
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr Steps of_left() const {
    return {bits & ~(kAmax | kScale)};
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr Steps of_right() const {
    return {bits % kActivationUnit | kGates};
  }
};

/// An operand of the epilogue. Strides count elements.
struct Extra {
  void* data;
  i64 row_stride, col_stride, batch_stride;

  [[nodiscard]] WAVEMM_HOST_DEVICE i64 index(i64 batch, i64 row, i64 col) const {
    return batch * batch_stride + row * row_stride + col * col_stride;
  }
};

/// A value for each block of A's or B's lines and of k.
struct Blocks {
  Extra values;
  Divisor lines, depth;
  u32 first_line;
  u32 skipped;  ///< 1 if 4-bit values start in the middle of a byte.

  [[nodiscard]] WAVEMM_HOST_DEVICE i64 index(i64 batch, i64 line, i64 k) const {
    return values.index(batch, lines.divide(first_line + static_cast<u32>(line)).quotient,
                        depth.divide(static_cast<u32>(k)).quotient);
  }
  /// Of f32 scales, which may be absent.
  [[nodiscard]] WAVEMM_HOST_DEVICE float scale(i64 batch, i64 line, i64 k) const {
    return values.data == nullptr ? 1
                                  : static_cast<const float*>(values.data)[index(batch, line, k)];
  }
};

/// What turns integer weights into numbers.
struct Dequantizer {
  Blocks scales, zeros;
};

struct Fusion {
  Steps steps;
  Rounding bias_type, before_type;
  Extra bias, before, gates;
  Blocks a_scales, b_scales;
  double clamp_min, clamp_max;
  const float* scale;
  u32* amax;      ///< The bits of a magnitude, which order as it does, with NaN last.
  u32 up_offset;  ///< For a kernel with Config::kGates, whose tiles hold both halves.
};

/// Takes some elements of alpha * A * B through the steps. `z` says how to reach them:
///
///     each(change)         sets each Z's i to change(i, value)
///     each_output(change)  the same for those that become D: all, or the left half
///     row_scale(i), col_scale(i), bias(i), gate(i), is_inside(i)
///     add_c(), store_before(), raise_amax(bits)
template <class Value, class Elements>
WAVEMM_HOST_DEVICE void take_steps(Steps steps, const Fusion& fusion, Elements& z) {
  if (steps.has(Steps::kRowScales)) z.each([&](int i, Value x) { return x * z.row_scale(i); });
  if (steps.has(Steps::kColScales)) z.each([&](int i, Value x) { return x * z.col_scale(i); });
  z.add_c();
  if (steps.has(Steps::kRowBias | Steps::kColBias))
    z.each([&](int i, Value x) { return x + z.bias(i); });
  if (steps.has(Steps::kBefore)) z.store_before();
  with_activation(steps.activation(), static_cast<Value>(fusion.clamp_min),
                  static_cast<Value>(fusion.clamp_max), [&](auto function) {
                    z.each_output([&](int /*i*/, Value x) { return function(x); });
                  });
  if constexpr (sizeof(Value) == 4) {
    if (steps.has(Steps::kGates)) z.each_output([&](int i, Value x) { return x * z.gate(i); });
    if (steps.has(Steps::kAmax)) {
      u32 most = 0;
      z.each_output([&](int i, Value x) {
        const u32 size = z.is_inside(i) ? wave::detail::bit_cast<u32>(x) & 0x7fffffff : 0;
        most = size > most ? size : most;
        return x;
      });
      z.raise_amax(most);
    }
    if (steps.has(Steps::kScale))
      z.each_output([scale = *fusion.scale](int /*i*/, Value x) { return x * scale; });
  }
}

}  // namespace wavemm::kernels
