// The kernels in this folder become one module for each simulated GPU.
#pragma once

#include "arguments.hpp"
#include "wavemm/wave/target.hpp"

#if WAVEMM_SIMULATED
// NOLINTBEGIN(misc-use-anonymous-namespace): the body follows the macro.
#define KERNEL(name)                      \
  static __global__ void name(Arguments); \
  WAVEMM_SIM_EXPORT(kernel_##name, name); \
  static __global__ void name([[maybe_unused]] const Arguments args)
// NOLINTEND(misc-use-anonymous-namespace)
#else
#define KERNEL(name) extern "C" __attribute__((global)) void name(const Arguments args)
#endif

template <class T, int kCount>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef T Type __attribute__((vector_size(sizeof(T) * kCount)));
};

template <class T, int kCount>
using Vector = typename VectorOf<T, kCount>::Type;

#if WAVEMM_SIMULATED
inline void sync_wave() {
#if WAVEMM_SM
  __syncwarp();
#else
  __builtin_amdgcn_wave_barrier();
#endif
}

/// Between waves if `distance` is a wave or more, and otherwise within each.
inline void barrier(int distance) {
  if (distance >= warpSize) {
    __syncthreads();
  } else {
    sync_wave();
  }
}

template <class T>
T* shared(int offset = 0) {
  return reinterpret_cast<T*>(static_cast<char*>(wavemm::sim::dynamic_shared()) + offset);
}
#endif
