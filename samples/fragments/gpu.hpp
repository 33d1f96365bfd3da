/** @file
 * The little that a program needs of a GPU's runtime, the same over CUDA, HIP and the simulator.
 * Failures are exceptions.
 */
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "wavemm/wave/target.hpp"

// The two vendors' names differ only in their prefix.
#ifdef __HIP__
#ifndef __AMDGCN_WAVEFRONT_SIZE  // HIP 6 needs this, which Clang 22 no longer defines.
#define __AMDGCN_WAVEFRONT_SIZE WAVEMM_WAVE_SIZE  // NOLINT(bugprone-reserved-identifier)
#endif
#include <hip/hip_runtime.h>
#define GPU_API(name) hip##name
#elif defined(__CUDACC__)
#include <cuda_runtime.h>
#define GPU_API(name) cuda##name
#else
#include "wavemm/sim/launch.hpp"
#endif

namespace samples::gpu {

/// There is no GPU that this program can use. Exit with kSkipped, which CTest takes as a skip.
struct NoDevice : std::runtime_error {
  using std::runtime_error::runtime_error;
};
inline constexpr int kSkipped = 77;

struct Device {
  std::string arch;  ///< Such as "gfx1100" or "sm_90".
  int wave_size;     ///< Host code must use this: there, kWaveSize is 32 on every real GPU.
};

struct Grid {
  dim3 blocks, threads;
  std::size_t shared_bytes = 0;  ///< Behind dynamic_shared_memory().
};

#if WAVEMM_SIMULATED

inline Device device() {
  std::string arch = "sm_" + std::to_string(WAVEMM_SM);
  if (WAVEMM_GFX != 0) {
    arch = "gfx";
    for (int rest = WAVEMM_GFX; rest != 0; rest /= 16) {
      arch.insert(3, 1, "0123456789abcdef"[rest % 16]);
    }
  }
  return {arch, WAVEMM_WAVE_SIZE};
}

/// What the simulator counted in the last launch.
inline wavemm::sim::Statistics statistics;

template <class... Parameters>
void launch(void (*kernel)(Parameters...), const Grid& grid,
            std::decay_t<Parameters>... arguments) {
  statistics =
      wavemm::sim::launch(kernel, grid.blocks, grid.threads, grid.shared_bytes, arguments...);
}

/// An array in the GPU's memory.
template <class T>
class Buffer {
 public:
  explicit Buffer(const std::vector<T>& values) : memory_(values) {}

  [[nodiscard]] T* data() const { return memory_.data(); }
  [[nodiscard]] std::vector<T> to_host() const { return {memory_.begin(), memory_.end()}; }

 private:
  wavemm::sim::Buffer<T> memory_;
};

#else

inline void check(GPU_API(Error_t) status) {
  if (status != GPU_API(Success)) throw std::runtime_error(GPU_API(GetErrorString)(status));
}

/// The first GPU. Throws NoDevice.
inline Device device() {
  int count = 0;
  if (const auto status = GPU_API(GetDeviceCount)(&count); status != GPU_API(Success)) {
    throw NoDevice(std::string("no GPU: ") + GPU_API(GetErrorString)(status));
  }
#ifdef __HIP__
  hipDeviceProp_t facts;
  check(hipGetDeviceProperties(&facts, 0));
  const std::string target = facts.gcnArchName;
  return {target.substr(0, target.find(':')), facts.warpSize};
#else
  cudaDeviceProp facts;
  check(cudaGetDeviceProperties(&facts, 0));
  const int sm = 10 * facts.major + facts.minor;
  const std::string arch = "sm_" + std::to_string(sm);
  constexpr int kBuiltFor[] = {__CUDA_ARCH_LIST__};  // The oldest first.
  if (10 * sm < kBuiltFor[0]) throw NoDevice("built only for GPUs newer than this " + arch);
  return {arch, facts.warpSize};
#endif
}

/// Returns before the kernel has ended.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), const Grid& grid,
            std::decay_t<Parameters>... arguments) {
#ifdef __CUDACC__
  if (grid.shared_bytes > 48 * 1024) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(grid.shared_bytes)));
  }
#endif
  void* pointers[] = {&arguments..., nullptr};
  check(GPU_API(LaunchKernel)(reinterpret_cast<const void*>(kernel), grid.blocks, grid.threads,
                              pointers, grid.shared_bytes, nullptr));
}

/// An array in the GPU's memory.
template <class T>
class Buffer {
 public:
  explicit Buffer(const std::vector<T>& values) : size_(values.size()) {
    void* memory = nullptr;
    check(GPU_API(Malloc)(&memory, size_ * sizeof(T)));
    memory_.reset(static_cast<T*>(memory));
    check(GPU_API(Memcpy)(data(), values.data(), size_ * sizeof(T), GPU_API(MemcpyHostToDevice)));
  }

  [[nodiscard]] T* data() const { return memory_.get(); }

  /// Waits for the kernels that have been launched.
  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> values(size_);
    check(GPU_API(Memcpy)(values.data(), data(), size_ * sizeof(T), GPU_API(MemcpyDeviceToHost)));
    return values;
  }

 private:
  struct Free {
    void operator()(T* memory) const { static_cast<void>(GPU_API(Free)(memory)); }
  };

  std::size_t size_;
  std::unique_ptr<T, Free> memory_;
};

/// A point in the GPU's queue of work. The simulator has no clock.
class Moment {
 public:
  Moment() {
    check(GPU_API(EventCreate)(&event_));
    check(GPU_API(EventRecord)(event_));
  }
  Moment(const Moment&) = delete;
  Moment& operator=(const Moment&) = delete;
  ~Moment() { static_cast<void>(GPU_API(EventDestroy)(event_)); }

  /// Waits for the GPU to get here.
  [[nodiscard]] double seconds_since(const Moment& earlier) const {
    float milliseconds = 0;
    check(GPU_API(EventSynchronize)(event_));
    check(GPU_API(EventElapsedTime)(&milliseconds, earlier.event_, event_));
    return milliseconds / 1e3;
  }

 private:
  GPU_API(Event_t) event_;
};

#endif

}  // namespace samples::gpu
