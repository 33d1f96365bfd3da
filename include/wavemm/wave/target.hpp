/** @file
 * The GPU that code is being compiled for.
 *
 * WAVEMM_GFX is an AMD target's number in hexadecimal, such as 0x90a, and WAVEMM_SM an NVIDIA
 * one's, such as 80. Both are 0 in the host pass of hipcc or nvcc.
 *
 * A host compiler builds for the simulator, and sets WAVEMM_SIMULATED. Its target is gfx1100 unless
 * WAVEMM_SIM_GFX or WAVEMM_SIM_SM names another; WAVEMM_SIM_WAVE64 asks for RDNA's wide waves.
 */
#pragma once

#include "wavemm/wave/attributes.hpp"

#if defined(__HIP__) || defined(__CUDACC__) || defined(__CUDA__)
#define WAVEMM_SIMULATED 0
#else
#define WAVEMM_SIMULATED 1
#endif

#if defined(WAVEMM_SIM_SM) && WAVEMM_SIMULATED
#define WAVEMM_SM WAVEMM_SIM_SM
#elif defined(__CUDA_ARCH__)
#define WAVEMM_SM (__CUDA_ARCH__ / 10)
#else
#define WAVEMM_SM 0
#endif

#if WAVEMM_SM
#define WAVEMM_GFX 0
#elif defined(WAVEMM_SIM_GFX) && WAVEMM_SIMULATED
#define WAVEMM_GFX WAVEMM_SIM_GFX
#elif WAVEMM_SIMULATED
#define WAVEMM_GFX 0x1100
#elif !defined(__HIP_DEVICE_COMPILE__)
#define WAVEMM_GFX 0
#elif defined(__gfx908__)
#define WAVEMM_GFX 0x908
#elif defined(__gfx90a__)
#define WAVEMM_GFX 0x90a
#elif defined(__gfx942__)
#define WAVEMM_GFX 0x942
#elif defined(__gfx950__)
#define WAVEMM_GFX 0x950
#elif defined(__gfx1100__) || defined(__gfx1101__) || defined(__gfx1102__) || \
    defined(__gfx1103__) || defined(__gfx1150__) || defined(__gfx1151__) ||   \
    defined(__gfx1152__) || defined(__gfx1153__) || defined(__gfx11_generic__)
#define WAVEMM_GFX 0x1100  // They all have the same matrix instructions.
#elif defined(__gfx1200__) || defined(__gfx1201__) || defined(__gfx12_generic__)
#define WAVEMM_GFX 0x1200
#elif defined(__GFX7__) || defined(__GFX8__) || defined(__GFX9__)
#define WAVEMM_GFX 0x900  // Any other with waves of 64.
#else
#define WAVEMM_GFX 0x1000  // Any other with waves of 32.
#endif

#define WAVEMM_RDNA3 (WAVEMM_GFX >= 0x1100 && WAVEMM_GFX <= 0x1153)
#define WAVEMM_RDNA4 (WAVEMM_GFX == 0x1200 || WAVEMM_GFX == 0x1201)
#define WAVEMM_CDNA \
  (WAVEMM_GFX == 0x908 || WAVEMM_GFX == 0x90a || WAVEMM_GFX == 0x942 || WAVEMM_GFX == 0x950)

// No macro tells of -mwavefrontsize64, but only then are the wide builtins there.
#if WAVEMM_GFX != 0 && WAVEMM_GFX < 0x1000
#define WAVEMM_WAVE_SIZE 64
#elif WAVEMM_SIMULATED && defined(WAVEMM_SIM_WAVE64) && (WAVEMM_RDNA3 || WAVEMM_RDNA4)
#define WAVEMM_WAVE_SIZE 64
#elif WAVEMM_SIMULATED || !WAVEMM_GFX
#define WAVEMM_WAVE_SIZE 32
#elif __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w64) || \
    __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12)
#define WAVEMM_WAVE_SIZE 64
#else
#define WAVEMM_WAVE_SIZE 32
#endif

// There, no instruction would carry shuffle() from one half of a wave to the other.
#if WAVEMM_GFX == 0x1000 && !WAVEMM_SIMULATED
#if !__has_builtin(__builtin_amdgcn_ballot_w32)
#error "wavemm: of the RDNA GPUs, only RDNA3 and RDNA4 may use -mwavefrontsize64"
#endif
#endif

#if WAVEMM_SIMULATED
#include "wavemm/sim/device.hpp"
#endif

namespace wavemm::wave {

/// Lanes in a wave. Device code only: the host pass of hipcc or nvcc always sees 32.
inline constexpr int kWaveSize = WAVEMM_WAVE_SIZE;

}  // namespace wavemm::wave
