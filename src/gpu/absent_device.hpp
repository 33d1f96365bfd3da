#pragma once

#include <string>
#include <vector>

#include "gpu/code_object.hpp"
#include "gpu/device.hpp"

namespace wavemm::gpu {

struct CompiledKernel {
  std::string name;
  std::string code;
  Usage usage;
  int dynamic_shared_bytes = 0;
};

/// A target's best-known card, which is not there: it plans and compiles, but cannot run.
class AbsentDevice final : public GpuDevice {
 public:
  static AbsentDevice& of(const Target& target);

  explicit AbsentDevice(const Target& target);

  /// The plan's kernels. All that a real card would compile for it is then in the disk cache.
  [[nodiscard]] std::vector<CompiledKernel> compile(const Problem& problem, const Plan& plan) const;

 private:
  void with_context(const std::function<void(Context&)>& work) const override;
};

}  // namespace wavemm::gpu
