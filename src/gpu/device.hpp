#pragma once

#include <map>
#include <mutex>

#include "core/device.hpp"
#include "gpu/context.hpp"
#include "gpu/facts.hpp"
#include "gpu/memory.hpp"

namespace wavemm::gpu {

class GpuDevice final : public Device {
 public:
  explicit GpuDevice(cuda::Ordinal ordinal);

  [[nodiscard]] std::vector<Plan> plans(const Problem& problem) const override;
  void check(const Problem& problem, const Plan& plan) const override;
  [[nodiscard]] std::size_t workspace_bytes(const Problem& problem,
                                            const Plan& plan) const override;
  void prepare(const Problem& problem, const Plan& plan) override;
  void run(const Problem& problem, const Plan& plan, const Resources& resources) override;
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  [[nodiscard]] bool supported() const { return facts_.target.supported(); }

  /// Throws unless this GPU's kernels can use the memory. `name` is the argument's.
  void check_can_reach(const Memory& memory, const char* name) const;

 private:
  class Activation;

  cuda::Context primary_context();
  Context& state_of(cuda::Context context);

  Facts facts_;
  DeviceInfo info_;
  std::mutex mutex_;
  cuda::Context primary_ = nullptr;
  /// By the driver's id, which is never used twice, as an address is after a device reset.
  std::map<unsigned long long, Context> contexts_;
};

}  // namespace wavemm::gpu
