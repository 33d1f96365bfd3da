// The part of CUDA's driver API that wavemm uses, declared here so that building needs no toolkit.
// tests/gpu/cuda_api_test.cpp checks it against NVIDIA's header.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace wavemm::cuda {

using Result = int;
using Ordinal = int;
using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Stream = void*;
using MemoryPool = struct OpaqueMemoryPool*;

inline constexpr Result kSuccess = 0;
inline constexpr Result kOutOfMemory = 2;

inline constexpr int kMultiprocessorCount = 16;
inline constexpr int kL2CacheSize = 38;
inline constexpr int kComputeCapabilityMajor = 75;
inline constexpr int kComputeCapabilityMinor = 76;

inline constexpr int kPointerMemoryType = 2;
inline constexpr int kPointerIsManaged = 8;
inline constexpr int kPointerDeviceOrdinal = 9;
inline constexpr unsigned kMemoryTypeDevice = 2;

inline constexpr int kFunctionMaxDynamicSharedBytes = 8;
inline constexpr int kCaptureModeRelaxed = 2;
inline constexpr int kPoolReleaseThreshold = 4;
inline constexpr int kAllocationPinned = 1;
inline constexpr int kLocationDevice = 1;

inline constexpr int kLaunchClusterDimension = 4;
inline constexpr int kLaunchProgrammaticSerialization = 6;

inline constexpr int kTensorUint16 = 1;
inline constexpr int kTensorUint32 = 2;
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
  Stream stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};

struct PoolProperties {
  int allocation_type;
  int handle_types;
  int location_type;
  Ordinal location;
  std::array<std::uint64_t, 9> unused;
};

// X(name, exported symbol, parameters)
#define WAVEMM_CUDA_FUNCTIONS(X)                                                               \
  X(init, cuInit, (unsigned))                                                                  \
  X(driver_version, cuDriverGetVersion, (int*))                                                \
  X(error_string, cuGetErrorString, (Result, const char**))                                    \
  X(device_count, cuDeviceGetCount, (int*))                                                    \
  X(device_name, cuDeviceGetName, (char*, int, Ordinal))                                       \
  X(device_memory, cuDeviceTotalMem_v2, (std::size_t*, Ordinal))                               \
  X(device_attribute, cuDeviceGetAttribute, (int*, int, Ordinal))                              \
  X(retain_primary_context, cuDevicePrimaryCtxRetain, (Context*, Ordinal))                     \
  X(current_context, cuCtxGetCurrent, (Context*))                                              \
  X(current_device, cuCtxGetDevice, (Ordinal*))                                                \
  X(context_id, cuCtxGetId, (Context, unsigned long long*))                                    \
  X(push_context, cuCtxPushCurrent_v2, (Context))                                              \
  X(pop_context, cuCtxPopCurrent_v2, (Context*))                                               \
  X(pointer_attributes, cuPointerGetAttributes, (unsigned, const int*, void**, const void*))   \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, (int*))                          \
  X(load_module, cuModuleLoadData, (Module*, const void*))                                     \
  X(module_function, cuModuleGetFunction, (Function*, Module, const char*))                    \
  X(set_function_attribute, cuFuncSetAttribute, (Function, int, int))                          \
  X(launch, cuLaunchKernelEx, (const LaunchConfig*, Function, void**, void**))                 \
  X(create_pool, cuMemPoolCreate, (MemoryPool*, const PoolProperties*))                        \
  X(set_pool_attribute, cuMemPoolSetAttribute, (MemoryPool, int, void*))                       \
  X(allocate_async, cuMemAllocFromPoolAsync, (void**, std::size_t, MemoryPool, Stream))        \
  X(free_async, cuMemFreeAsync, (void*, Stream))                                               \
  X(encode_tensor_map, cuTensorMapEncodeTiled,                                                 \
    (void*, int, unsigned, void*, const std::uint64_t*, const std::uint64_t*, const unsigned*, \
     const unsigned*, int, int, int, int))

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration.
#define WAVEMM_DECLARE(name, symbol, parameters) Result(*name) parameters = nullptr;
  WAVEMM_CUDA_FUNCTIONS(WAVEMM_DECLARE)
#undef WAVEMM_DECLARE
};

/// The driver's functions, or null if it is not installed. Does not start it.
const Api* installed_api();

/// The started driver. Throws WAVEMM_UNAVAILABLE, with the remedy, if it cannot be used.
const Api& api();

/// Whether this process was forked from one in which api() had started the driver.
bool forked();

/// Throws unless `result` is success. `action` completes "CUDA failed to ...".
void check(Result result, const char* action);

}  // namespace wavemm::cuda
