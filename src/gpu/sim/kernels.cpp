#include "gpu/sim/kernels.hpp"

#include <unistd.h>

#include "core/create_once.hpp"
#include "gpu/compilers/host.hpp"
#include "gpu/kernel_code.hpp"
#include "gpu/sim/simulator.hpp"

namespace wavemm::gpu {

const Compiler& host_compiler() {
  static constinit std::atomic<HostCompiler*> compiler = nullptr;
  return create_once(compiler, [] {
    return std::make_unique<HostCompiler>(HostCompiler::default_command(), Simulator::get().path);
  });
}

const sim::Kernel& SimKernels::get(const KernelSpec& kernel) {
  Slot& slot = [&]() -> Slot& {
    const auto lock = lock_simulator();
    return slots_[{getpid(), kernel}];
  }();
  const std::scoped_lock lock(slot.loading);
  if (slot.kernel == nullptr) {
    slot.kernel = &Simulator::load(kernel_code(compiler_(), kernel, target_),
                                   kernel.name() + "-" + target_.name());
  }
  return *slot.kernel;
}

}  // namespace wavemm::gpu
