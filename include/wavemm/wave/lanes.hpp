/** @file
 * A thread's place among the others, and how it meets them.
 */
#pragma once

#include "wavemm/wave/bits.hpp"
#include "wavemm/wave/target.hpp"

#if defined(__HIP__) || WAVEMM_GFX
#define WAVEMM_AMD_BUILTINS 1
#else
#define WAVEMM_AMD_BUILTINS 0
#endif

namespace wavemm::wave {

/// threadIdx.x, y or z, without a vendor header.
template <int kAxis = 0>
WAVEMM_DEVICE unsigned thread_index() {
#if WAVEMM_AMD_BUILTINS
  return kAxis == 0   ? __builtin_amdgcn_workitem_id_x()
         : kAxis == 1 ? __builtin_amdgcn_workitem_id_y()
                      : __builtin_amdgcn_workitem_id_z();
#else
  return kAxis == 0 ? threadIdx.x : kAxis == 1 ? threadIdx.y : threadIdx.z;
#endif
}

/// blockIdx.x, y or z, without a vendor header.
template <int kAxis = 0>
WAVEMM_DEVICE unsigned block_index() {
#if WAVEMM_AMD_BUILTINS
  return kAxis == 0   ? __builtin_amdgcn_workgroup_id_x()
         : kAxis == 1 ? __builtin_amdgcn_workgroup_id_y()
                      : __builtin_amdgcn_workgroup_id_z();
#else
  return kAxis == 0 ? blockIdx.x : kAxis == 1 ? blockIdx.y : blockIdx.z;
#endif
}

/// This thread's place in its wave, in a block of any shape.
WAVEMM_DEVICE int lane_index() {
#if WAVEMM_AMD_BUILTINS
  unsigned lane = __builtin_amdgcn_mbcnt_lo(~0U, 0);
  if constexpr (kWaveSize == 64) lane = __builtin_amdgcn_mbcnt_hi(~0U, lane);
#elif WAVEMM_SIMULATED
  const unsigned lane = sim::laneid();
#else
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
#endif
  return static_cast<int>(lane % kWaveSize);
}

// The simulator tells one barrier from another by the caller's line.
#if WAVEMM_SIMULATED
#define WAVEMM_CALLER WAVEMM_SIM_LINE
#define WAVEMM_AT_CALLER(barrier, ...) barrier(__VA_ARGS__)
#else
#define WAVEMM_CALLER
#define WAVEMM_AT_CALLER(barrier, ...) barrier()
#endif

/// Waits for the whole block, and for what it has written to memory.
WAVEMM_DEVICE void synchronize_workgroup(WAVEMM_CALLER) {
#if WAVEMM_AMD_BUILTINS
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  WAVEMM_AT_CALLER(__builtin_amdgcn_s_barrier, line);
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
#else
  WAVEMM_AT_CALLER(__syncthreads, line);
#endif
}

/// The same for one wave.
WAVEMM_DEVICE void synchronize_wave(WAVEMM_CALLER) {
#if WAVEMM_AMD_BUILTINS
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  WAVEMM_AT_CALLER(__builtin_amdgcn_wave_barrier, line);
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#else
  WAVEMM_AT_CALLER(__syncwarp, ~0U, line);
#endif
}

#undef WAVEMM_AT_CALLER
#undef WAVEMM_CALLER

/// The value that lane `source` passes. The whole wave must call this.
template <class T>
WAVEMM_DEVICE T shuffle(const T& value, int source) {
  int words[(sizeof(T) + 3) / 4] = {};
  detail::write(words, value);
  WAVEMM_UNROLL
  for (int& word : words) {
#if WAVEMM_RDNA3 && WAVEMM_WAVE_SIZE == 64
    // Here ds_bpermute stays within each half of the wave.
    const int swapped = static_cast<int>(__builtin_amdgcn_permlane64(static_cast<unsigned>(word)));
    const int near = __builtin_amdgcn_ds_bpermute(4 * source, word);
    const int far = __builtin_amdgcn_ds_bpermute(4 * source, swapped);
    word = (source ^ lane_index()) < 32 ? near : far;
#elif WAVEMM_AMD_BUILTINS
    word = __builtin_amdgcn_ds_bpermute(4 * source, word);
#else
    word = __shfl_sync(~0U, word, source);
#endif
  }
  return detail::read<T>(words);
}

/// The shared memory whose size the launch gives. It is aligned to 128 bytes.
WAVEMM_DEVICE void* dynamic_shared_memory() {
#if WAVEMM_SIMULATED
  return sim::dynamic_shared();
#else
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): shared memory is never initialised.
  extern __attribute__((shared, aligned(128))) char wavemm_dynamic_shared[];
  return wavemm_dynamic_shared;
#endif
}

}  // namespace wavemm::wave
