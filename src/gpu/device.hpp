#pragma once

#include <functional>

#include "core/device.hpp"
#include "gpu/context.hpp"
#include "gpu/facts.hpp"

namespace wavemm::gpu {

/// Plans products for a GPU, and runs them in the Context that a subclass provides.
class GpuDevice : public Device {
 public:
  [[nodiscard]] std::vector<Plan> plans(const Problem& problem) const final;
  void check(const Problem& problem, const Plan& plan) const final;
  [[nodiscard]] std::size_t workspace_bytes(const Problem& problem, const Plan& plan) const final;
  void prepare(const Problem& problem, const Plan& plan) final;
  void run(const Problem& problem, const Plan& plan, const Resources& resources) final;
  void copy(const Problem& copy, void* stream) final;
  [[nodiscard]] const DeviceInfo& info() const final { return info_; }

  [[nodiscard]] const Target& target() const { return facts_.target; }

 protected:
  /// Takes the back end, index, name and memory from `info`, and the rest from the facts.
  GpuDevice(const Facts& facts, DeviceInfo info);

 private:
  /// Calls `work`, on this thread, with a context that is ready for use.
  virtual void with_context(const std::function<void(Context&)>& work) const = 0;

  /// The same, for work that runs this plan, or with none, a copy. `workspace` is the caller's, or
  /// null.
  virtual void with_context_to_run(const Problem& /*problem*/, const Plan* /*plan*/,
                                   void* /*workspace*/,
                                   const std::function<void(Context&)>& work) const {
    with_context(work);
  }

  /// Throws unless kernels can use the caller's workspace.
  virtual void check_workspace(const void* /*workspace*/) const {}

  /// Whether this problem may use matrix instructions. Asked in every call.
  [[nodiscard]] virtual bool trusts_matrix_unit(const Problem& /*problem*/) const { return true; }

  [[nodiscard]] const Facts& facts_for(const Problem& problem) const {
    return trusts_matrix_unit(problem) ? facts_ : distrustful_facts_;
  }

  Facts facts_, distrustful_facts_;
  DeviceInfo info_;
};

}  // namespace wavemm::gpu
