#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>

#include "gpu/cuda_api.hpp"
#include "gpu/kernel_spec.hpp"

namespace wavemm::gpu {

struct Launch {
  KernelSpec kernel;
  std::array<unsigned, 3> grid{1, 1, 1};
  int threads = 0;
  int shared_bytes = 0;
  std::array<unsigned, 2> cluster{1, 1};
};

/// What wavemm keeps in one CUDA context: loaded kernels and a pool of scratch memory. The context
/// must be current while these are called.
class Context {
 public:
  Context(cuda::Ordinal ordinal, std::string arch, bool overlaps_kernels);

  /// Compiles and loads the kernel, unless that is done.
  cuda::Function load(const KernelSpec& kernel);

  void launch(const Launch& launch, const void* arguments, cuda::Stream stream);

  /// In stream order. Under graph capture, the graph comes to own the memory.
  void* allocate(std::size_t bytes, cuda::Stream stream);
  static void free(void* memory, cuda::Stream stream) noexcept;

 private:
  struct Slot {
    std::mutex loading;
    std::atomic<cuda::Function> function;
  };

  cuda::MemoryPool pool();

  cuda::Ordinal ordinal_;
  std::string arch_;
  bool overlaps_kernels_;
  std::mutex mutex_;
  std::map<KernelSpec, Slot> slots_;
  cuda::MemoryPool pool_ = nullptr;
};

}  // namespace wavemm::gpu
