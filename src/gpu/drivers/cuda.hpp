// NVIDIA's driver. Tests check these declarations against its header.
#pragma once

#include "gpu/drivers/driver.hpp"

namespace wavemm::cuda {

using gpu::Function, gpu::Ordinal, gpu::Result;

inline constexpr int kMultiprocessorCount = 16;
inline constexpr int kL2CacheSize = 38;
inline constexpr int kComputeCapabilityMajor = 75;
inline constexpr int kComputeCapabilityMinor = 76;

inline constexpr int kPointerMemoryType = 2;
inline constexpr int kPointerIsManaged = 8;
inline constexpr int kPointerDeviceOrdinal = 9;
inline constexpr unsigned kMemoryTypeDevice = 2;

inline constexpr int kFunctionMaxDynamicSharedBytes = 8;

inline constexpr int kLaunchClusterDimension = 4;
inline constexpr int kLaunchProgrammaticSerialization = 6;

inline constexpr int kTensorUint8 = 0;
inline constexpr int kTensorUint16 = 1;
inline constexpr int kTensorUint32 = 2;
inline constexpr int kTensorTf32 = 11;
inline constexpr int kTensorSwizzle128 = 3;
inline constexpr int kTensorPromote128 = 2;
inline constexpr int kTensorPromote256 = 3;

struct LaunchAttribute {
  int id;
  alignas(8) std::array<unsigned, 16> value;
};

struct LaunchConfig {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  gpu::Stream stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};

// X(name, parameters, symbol)
#define WAVEMM_CUDA_CALLS(X)                                                                   \
  X(error_string, (Result, const char**), cuGetErrorString)                                    \
  X(device_attribute, (int*, int, Ordinal), cuDeviceGetAttribute)                              \
  X(retain_primary_context, (void**, Ordinal), cuDevicePrimaryCtxRetain)                       \
  X(current_context, (void**), cuCtxGetCurrent)                                                \
  X(current_device, (Ordinal*), cuCtxGetDevice)                                                \
  X(context_id, (void*, unsigned long long*), cuCtxGetId)                                      \
  X(push_context, (void*), cuCtxPushCurrent_v2)                                                \
  X(pop_context, (void**), cuCtxPopCurrent_v2)                                                 \
  X(pointer_attributes, (unsigned, const int*, void**, const void*), cuPointerGetAttributes)   \
  X(set_function_attribute, (Function, int, int), cuFuncSetAttribute)                          \
  X(launch, (const LaunchConfig*, Function, void**, void**), cuLaunchKernelEx)                 \
  X(encode_tensor_map,                                                                         \
    (void*, int, unsigned, void*, const std::uint64_t*, const std::uint64_t*, const unsigned*, \
     const unsigned*, int, int, int, int),                                                     \
    cuTensorMapEncodeTiled)

struct Api {
  explicit Api(const SharedLibrary& library){
      WAVEMM_CUDA_CALLS(WAVEMM_BIND_CALL)} WAVEMM_CUDA_CALLS(WAVEMM_DECLARE_CALL)
};

/// The driver, or null if it is not installed. Does not start it.
gpu::Driver* installed_driver();

/// The started driver. Throws WAVEMM_UNAVAILABLE, with the remedy, if it cannot be used.
gpu::Driver& driver();

/// The calls that only CUDA has, and Driver::check() for their results.
const Api& api();
void check(Result result, const char* action);

}  // namespace wavemm::cuda
