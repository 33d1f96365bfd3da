#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <mutex>
#include <utility>
#include <wavemm/sim/runtime.hpp>

#include "gpu/compilers/compiler.hpp"
#include "gpu/kernel_spec.hpp"

namespace wavemm::gpu {

/// The compiler that the environment names.
const Compiler& host_compiler();

/// A target's kernels, compiled for the simulator and loaded as they are needed, by any thread.
class SimKernels {
 public:
  using GetCompiler = std::function<const Compiler&()>;

  explicit SimKernels(Target target, GetCompiler compiler = host_compiler)
      : target_(std::move(target)), compiler_(std::move(compiler)) {}

  [[nodiscard]] const Target& target() const { return target_; }
  const sim::Kernel& get(const KernelSpec& kernel);

 private:
  struct Slot {
    std::mutex loading;
    const sim::Kernel* kernel = nullptr;
  };

  Target target_;
  GetCompiler compiler_;
  /// By process, since the thread that was loading a kernel is not there in the child of a fork.
  std::map<std::pair<pid_t, KernelSpec>, Slot> slots_;
};

}  // namespace wavemm::gpu
