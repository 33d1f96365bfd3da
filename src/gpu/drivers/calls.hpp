// What CUDA's driver API and HIP's module API have in common, declared here so that building needs
// no toolkit. Tests check it against both vendors' headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "gpu/context.hpp"

namespace wavemm::gpu {

using Result = int;
using Ordinal = int;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using MemoryPool = struct OpaqueMemoryPool*;

inline constexpr Result kSuccess = 0;
inline constexpr Result kOutOfMemory = 2;

inline constexpr int kCaptureModeRelaxed = 2;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr int kPoolReleaseThreshold = 4;
inline constexpr int kAllocationPinned = 1;
inline constexpr int kLocationDevice = 1;

struct PoolProperties {
  int allocation_type;
  int handle_types;
  int location_type;
  Ordinal location;
  std::array<std::uint64_t, 9> unused;
};

// X(name, parameters, CUDA's symbol, HIP's symbol)
#define WAVEMM_DRIVER_CALLS(X)                                                                    \
  X(init, (unsigned), cuInit, hipInit)                                                            \
  X(driver_version, (int*), cuDriverGetVersion, hipDriverGetVersion)                              \
  X(device_count, (int*), cuDeviceGetCount, hipGetDeviceCount)                                    \
  X(device_name, (char*, int, Ordinal), cuDeviceGetName, hipDeviceGetName)                        \
  X(device_memory, (std::size_t*, Ordinal), cuDeviceTotalMem_v2, hipDeviceTotalMem)               \
  X(exchange_capture_mode, (int*), cuThreadExchangeStreamCaptureMode,                             \
    hipThreadExchangeStreamCaptureMode)                                                           \
  X(load_module, (Module*, const void*), cuModuleLoadData, hipModuleLoadData)                     \
  X(module_function, (Function*, Module, const char*), cuModuleGetFunction, hipModuleGetFunction) \
  X(create_pool, (MemoryPool*, const PoolProperties*), cuMemPoolCreate, hipMemPoolCreate)         \
  X(set_pool_attribute, (MemoryPool, int, void*), cuMemPoolSetAttribute, hipMemPoolSetAttribute)  \
  X(allocate, (void**, std::size_t), cuMemAlloc_v2, hipMalloc)                                    \
  X(free, (void*), cuMemFree_v2, hipFree)                                                         \
  X(allocate_host, (void**, std::size_t, unsigned), cuMemHostAlloc, hipHostMalloc)                \
  X(allocate_async, (void**, std::size_t, MemoryPool, Stream), cuMemAllocFromPoolAsync,           \
    hipMallocFromPoolAsync)                                                                       \
  X(free_async, (void*, Stream), cuMemFreeAsync, hipFreeAsync)                                    \
  X(fill, (void*, unsigned char, std::size_t, Stream), cuMemsetD8Async, hipMemsetD8Async)         \
  X(upload, (void*, void*, std::size_t, Stream), cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync)        \
  X(download, (void*, void*, std::size_t, Stream), cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync)      \
  X(create_stream, (Stream*, unsigned), cuStreamCreate, hipStreamCreateWithFlags)                 \
  X(destroy_stream, (Stream), cuStreamDestroy_v2, hipStreamDestroy)                               \
  X(await_stream, (Stream), cuStreamSynchronize, hipStreamSynchronize)

// For the rows of any such table. One vendor's own has a single symbol in each.
// NOLINTBEGIN(bugprone-macro-parentheses): declarations.
#define WAVEMM_DECLARE_CALL(name, parameters, ...) gpu::Result(*name) parameters = nullptr;
#define WAVEMM_BIND_CALL(name, parameters, symbol) library.bind(name, #symbol);
#define WAVEMM_BIND_EITHER_CALL(name, parameters, cuda, hip) \
  library.bind(name, backend == WAVEMM_BACKEND_CUDA ? #cuda : #hip);
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace wavemm::gpu
