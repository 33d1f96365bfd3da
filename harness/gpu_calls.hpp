// The calls of a GPU's driver that the library itself has no use for. See gpu/drivers/calls.hpp.
#pragma once

#include "gpu/drivers/driver.hpp"

namespace wavemm::harness {

// The strictest mode: a call that is unsafe during a capture fails it, as it would a user's.
inline constexpr int kCaptureModeGlobal = 0;

// X(name, parameters, CUDA's symbol, HIP's symbol)
#define WAVEMM_HARNESS_CALLS(X)                                                        \
  X(free_host, (void*), cuMemFreeHost, hipHostFree)                                    \
  X(await_device, (), cuCtxSynchronize, hipDeviceSynchronize)                          \
  X(create_event, (void**, unsigned), cuEventCreate, hipEventCreateWithFlags)          \
  X(destroy_event, (void*), cuEventDestroy_v2, hipEventDestroy)                        \
  X(record_event, (void*, gpu::Stream), cuEventRecord, hipEventRecord)                 \
  X(await_event, (void*), cuEventSynchronize, hipEventSynchronize)                     \
  X(elapsed_ms, (float*, void*, void*), cuEventElapsedTime, hipEventElapsedTime)       \
  X(begin_capture, (gpu::Stream, int), cuStreamBeginCapture_v2, hipStreamBeginCapture) \
  X(end_capture, (gpu::Stream, void**), cuStreamEndCapture, hipStreamEndCapture)       \
  X(destroy_graph, (void*), cuGraphDestroy, hipGraphDestroy)                           \
  X(instantiate, (void**, void*, unsigned long long), cuGraphInstantiateWithFlags,     \
    hipGraphInstantiateWithFlags)                                                      \
  X(destroy_instance, (void*), cuGraphExecDestroy, hipGraphExecDestroy)                \
  X(launch_instance, (void*, gpu::Stream), cuGraphLaunch, hipGraphLaunch)

struct GpuCalls {
  /// Tells HIP to find the direction of a copy from its pointers, as CUDA does.
  static constexpr int kCopyAnyDirection = 4;

  explicit GpuCalls(gpu::Driver& started) : driver(started) {
    const SharedLibrary& library = driver.library();
    const wavemm_backend backend = driver.backend();
    WAVEMM_HARNESS_CALLS(WAVEMM_BIND_EITHER_CALL)
    if (backend == WAVEMM_BACKEND_CUDA) library.bind(cuda_copy, "cuMemcpyAsync");
    if (backend == WAVEMM_BACKEND_HIP) library.bind(hip_copy, "hipMemcpyAsync");
  }

  gpu::Result copy(void* to, const void* from, std::size_t bytes, gpu::Stream stream) const {
    return cuda_copy != nullptr ? cuda_copy(to, from, bytes, stream)
                                : hip_copy(to, from, bytes, kCopyAnyDirection, stream);
  }

  void check(gpu::Result result, const char* action) const { driver.check(result, action); }

  gpu::Driver& driver;
  WAVEMM_HARNESS_CALLS(WAVEMM_DECLARE_CALL)
  gpu::Result (*cuda_copy)(void*, const void*, std::size_t, gpu::Stream) = nullptr;
  gpu::Result (*hip_copy)(void*, const void*, std::size_t, int, gpu::Stream) = nullptr;
};

/// `backend` is cuda or hip.
const GpuCalls& gpu_calls(wavemm_backend backend);

}  // namespace wavemm::harness
