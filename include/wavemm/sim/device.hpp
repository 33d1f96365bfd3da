/** @file
 * What a GPU's compiler gives a kernel, for a host compiler. It includes no standard header.
 */
#pragma once

#include "wavemm/sim/calls.hpp"
#include "wavemm/sim/instrumentation.hpp"

#ifndef WAVEMM_WAVE_SIZE
#error "Include wavemm/wave/target.hpp, which chooses the GPU and then includes this header"
#endif

// NOLINTBEGIN(bugprone-reserved-identifier): these are the vendors' names.

// Flattened as on a GPU. GCC would not check a struct that a call takes from memory, or returns.
#define __global__ __attribute__((flatten, noinline))
#define __device__
#define __host__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

// A host thread runs one block at a time. The guard keeps an overrun out of the next array.
#define __shared__ WAVEMM_SIM_GUARDED(__COUNTER__)
#define WAVEMM_SIM_GUARDED(number) WAVEMM_SIM_GUARDED_BY(number)
#define WAVEMM_SIM_GUARDED_BY(number)                                    \
  __attribute__((used)) thread_local char wavemm_sim_guard##number[256]; \
  __attribute__((used, aligned(128))) thread_local

using uint3 = wavemm::sim::Index3;

struct dim3 : uint3 {
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : uint3{width, height, depth} {}
  constexpr dim3(uint3 sizes) : uint3(sizes) {}
};

#define WAVEMM_SIM_REGISTER \
  extern __thread __attribute__((visibility("default"), tls_model("initial-exec"))) const uint3
WAVEMM_SIM_REGISTER threadIdx asm("wavemm_sim_thread_index");
WAVEMM_SIM_REGISTER blockIdx asm("wavemm_sim_block_index");
WAVEMM_SIM_REGISTER blockDim asm("wavemm_sim_block_size");
WAVEMM_SIM_REGISTER gridDim asm("wavemm_sim_grid_size");
#undef WAVEMM_SIM_REGISTER

constexpr int warpSize = WAVEMM_WAVE_SIZE;

/// The last parameter of whatever the lanes of a wave must reach together.
#define WAVEMM_SIM_LINE ::wavemm::sim::detail::Line line = ::wavemm::sim::detail::Line()

inline void __syncthreads(WAVEMM_SIM_LINE) {
  wavemm_sim_barrier(wavemm::sim::detail::Operation::syncthreads, line);
}

template <class T>
T __shfl_sync(unsigned long mask, T value, int lane, int width = warpSize, WAVEMM_SIM_LINE) {
  namespace detail = wavemm::sim::detail;
  static_assert(sizeof(T) <= 8, "__shfl_sync moves at most 8 bytes");
  unsigned long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  const unsigned source = (detail::wavemm_sim_lane() & -width) | (lane & (width - 1));
  bits = wavemm_sim_exchange(detail::Operation::shuffle, bits, source, mask, line);
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

// NOLINTEND(bugprone-reserved-identifier)

namespace wavemm::sim {

constexpr Target kTarget{WAVEMM_GFX, WAVEMM_SM, WAVEMM_WAVE_SIZE};

/// Stands in for `__bf16`, which GCC 12 lacks, in the vectors of gfx950's builtins.
using Bf16Bits = unsigned short;

/// Stands in for an `extern __shared__` array. Aligned to 128 bytes.
inline void* dynamic_shared() { return detail::wavemm_sim_dynamic_shared(); }

namespace detail {

template <class Arguments>
void call_with(void (*function)(), const void* arguments) {
  const Arguments copy = *static_cast<const Arguments*>(arguments);
  reinterpret_cast<void (*)(Arguments)>(function)(copy);
}

template <class Arguments>
Kernel describe(Target target, void (*function)(Arguments)) {
  return {target, reinterpret_cast<void (*)()>(function), call_with<Arguments>, sizeof(Arguments)};
}

}  // namespace detail
}  // namespace wavemm::sim

/// Exports `const wavemm::sim::Kernel symbol` for a kernel of one parameter, for `dlsym`.
#define WAVEMM_SIM_EXPORT(symbol, ...)                \
  WAVEMM_SIM_API const ::wavemm::sim::Kernel symbol = \
      ::wavemm::sim::detail::describe(::wavemm::sim::kTarget, __VA_ARGS__)

#if WAVEMM_SM
#include "wavemm/sim/nvidia.hpp"
#else
#include "wavemm/sim/amd.hpp"
#include "wavemm/sim/amd_matrix.hpp"
#endif
