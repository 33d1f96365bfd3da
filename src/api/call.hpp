#pragma once

#include <vector>

#include "core/device.hpp"

namespace wavemm {

/// The one way from a front door to a back end: check, normalise, find the device, plan.
class Call {
 public:
  /// The device is by default the one that the options and operands lead to.
  Call(const wavemm_problem& problem, const wavemm_options& options, Device* device = nullptr);
  /// For a problem that needs no check.
  Call(Problem problem, const wavemm_options& options, Device* device);

  [[nodiscard]] const Problem& problem() const { return problem_; }

  /// The one that run() takes. The problem must not be empty.
  [[nodiscard]] Plan plan() const;

  void run() const;
  void prepare() const;
  void save_plan() const;

  /// The plans that fit the workspace, the one that run() takes first.
  [[nodiscard]] std::vector<Plan> plans() const;
  [[nodiscard]] std::size_t workspace_bytes(const Plan& plan) const;

 private:
  [[nodiscard]] std::size_t workspace_limit() const;
  void run(const Plan& plan) const;
  [[nodiscard]] void* allocate(std::size_t bytes) const;

  Problem as_given_;
  Problem problem_;
  const wavemm_options& options_;
  Device* device_;  ///< Null for an empty problem.
};

}  // namespace wavemm
