#pragma once

#include <vector>

#include "gpu/device.hpp"
#include "gpu/sim/kernels.hpp"

namespace wavemm::gpu {

/// A target's best-known card, simulated. It works on host memory, and a call ends with its work.
class SimDevice final : public GpuDevice {
 public:
  /// Takes wavemm_options::arch.
  static SimDevice& of(const char* arch);

  /// The known targets that can be simulated.
  static std::vector<DeviceInfo> list();

  explicit SimDevice(const Target& target, SimKernels::GetCompiler compiler = host_compiler);

 private:
  void with_context(const std::function<void(Context&)>& work) const override;
  void with_context_to_run(const Problem& problem, const Plan* plan, void* workspace,
                           const std::function<void(Context&)>& work) const override;

  mutable SimKernels kernels_;
};

}  // namespace wavemm::gpu
