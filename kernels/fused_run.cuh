// A thread's run of neighbours in a row, for take_steps(), and the accesses that all kernels share.
#pragma once

#include "kernels/fusion.hpp"
#include "kernels/numbers.cuh"

namespace wavemm::kernels {

template <class Value>
WAVEMM_DEVICE Value load_bias(const Fusion& fusion, i64 batch, i64 row, i64 col) {
  const i64 at = fusion.bias.index(batch, row, col);
  if (fusion.bias_type == Rounding::none) return static_cast<const Value*>(fusion.bias.data)[at];
  const u16 bits = static_cast<const u16*>(fusion.bias.data)[at];
  return fusion.bias_type == Rounding::to_f16 ? convert<Value>(bit_cast<f16>(bits))
                                              : convert<Value>(bit_cast<bf16>(bits));
}

WAVEMM_DEVICE f32 load_gate(const Fusion& fusion, i64 batch, i64 row, i64 col) {
  return static_cast<const f32*>(fusion.gates.data)[fusion.gates.index(batch, row, col)];
}

/// Few threads find a new largest, so looking first spares the rest an atomic operation.
// NOLINTNEXTLINE(readability-non-const-parameter): it cannot read assembly.
WAVEMM_DEVICE void raise_to(u32* largest, u32 value) {
#ifdef __CUDA_ARCH__
  asm volatile(
      "{ .reg .pred p; .reg .u32 old; ld.relaxed.gpu.u32 old, [%0]; setp.gt.u32 p, %1, old;"
      "@p red.relaxed.gpu.max.u32 [%0], %1; }" ::"l"(largest),
      "r"(value)
      : "memory");
#else
  u32 old = __atomic_load_n(largest, __ATOMIC_RELAXED);
  while (value > old && !__atomic_compare_exchange_n(largest, &old, value, true, __ATOMIC_RELAXED,
                                                     __ATOMIC_RELAXED)) {
  }
#endif
}

/// Of an element of D.
struct Place {
  i64 batch, row, col;
};

/// Elements past the first `inside` read what the last of those does, and are not stored.
template <class Value, int kCount, class AddC, bool kHoldsGates = false>
struct FusedRun {
  const Fusion& fusion;
  Run<Value, kCount>& values;
  Place at;
  int inside;
  AddC add_c;
  const Run<Value, kCount>* gates = nullptr;

  template <class Change>
  WAVEMM_DEVICE void each(Change change) {
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; ++i) values.elements[i] = change(i, values.elements[i]);
  }
  template <class Change>
  WAVEMM_DEVICE void each_output(Change change) {
    each(change);
  }

  [[nodiscard]] WAVEMM_DEVICE i64 col(int i) const { return at.col + smaller(i, inside - 1); }
  [[nodiscard]] WAVEMM_DEVICE bool is_inside(int i) const { return i < inside; }
  [[nodiscard]] WAVEMM_DEVICE f32 row_scale(int /*i*/) const {
    return fusion.a_scales.scale(at.batch, at.row, 0);
  }
  [[nodiscard]] WAVEMM_DEVICE f32 col_scale(int i) const {
    return fusion.b_scales.scale(at.batch, col(i), 0);
  }
  [[nodiscard]] WAVEMM_DEVICE Value bias(int i) const {
    return load_bias<Value>(fusion, at.batch, at.row, col(i));
  }
  [[nodiscard]] WAVEMM_DEVICE f32 gate(int i) const {
    return kHoldsGates ? gates->elements[i] : load_gate(fusion, at.batch, at.row, col(i));
  }
  WAVEMM_DEVICE void raise_amax(u32 bits) const { raise_to(fusion.amax, bits); }

  WAVEMM_DEVICE void store_before() const {
    if (fusion.before_type == Rounding::none) store_before_as<f32>();
    if (fusion.before_type == Rounding::to_f16) store_before_as<f16>();
    if (fusion.before_type == Rounding::to_bf16) store_before_as<bf16>();
  }

  template <class T>
  WAVEMM_DEVICE void store_before_as() const {
    T* first = static_cast<T*>(fusion.before.data) + fusion.before.index(at.batch, at.row, at.col);
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (i < inside) first[i * fusion.before.col_stride] = convert<T>(values.elements[i]);
    }
  }
};

}  // namespace wavemm::kernels
