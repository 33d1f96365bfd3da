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
#define WAVEMM_UNROLL _Pragma("unroll")
#define WAVEMM_NO_UNROLL _Pragma("unroll 1")
#else
#define WAVEMM_UNROLL
#define WAVEMM_NO_UNROLL
#endif
