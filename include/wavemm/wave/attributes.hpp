/** @file
 * Function attributes, spelled so that no vendor header is needed.
 */
#pragma once

#if defined(__HIP__) || defined(__CUDA__)
#define WAVEMM_DEVICE __attribute__((device, always_inline)) inline
#define WAVEMM_HOST_DEVICE __attribute__((host, device, always_inline)) inline
#elif defined(__CUDACC__)
#define WAVEMM_DEVICE __device__ __attribute__((always_inline)) inline
#define WAVEMM_HOST_DEVICE __host__ __device__ __attribute__((always_inline)) inline
#else
#define WAVEMM_DEVICE inline
#define WAVEMM_HOST_DEVICE inline
#endif

#if defined(__HIP__) || defined(__CUDACC__) || defined(__CUDA__)
#define WAVEMM_PRAGMA(text) _Pragma(#text)
#else
#define WAVEMM_PRAGMA(text)
#endif

/// Before a loop that indexes registers. A host compiler is left to decide for itself.
#define WAVEMM_UNROLL WAVEMM_PRAGMA(unroll)
#define WAVEMM_UNROLL_BY(count) WAVEMM_PRAGMA(unroll count)
