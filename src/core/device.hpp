#pragma once

#include <cstddef>
#include <vector>
#include <wavemm/wavemm.hpp>

#include "core/plan.hpp"
#include "core/problem.hpp"

namespace wavemm {

/// The caller's resources for one call.
struct Resources {
  void* stream = nullptr;
  void* workspace = nullptr;  ///< If set, holds at least the plan's workspace_bytes().
  bool waits = false;         ///< See wavemm_options.
};

/// What a back end implements. Problems arrive normalised and not empty, from any thread.
///
/// Plans are cached, so they may depend on a problem's sizes, strides, types, sums and fused steps,
/// on which of its pointers are null and on their low four bits, but on nothing else in it. Devices
/// live until the process ends.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// Every plan worth trying, the expected fastest first. At least one needs no workspace, unless
  /// the problem is batch-invariant.
  [[nodiscard]] virtual std::vector<Plan> plans(const Problem& problem) const = 0;

  /// Throws unless run() can take this plan, which comes from outside, with this problem.
  virtual void check(const Problem& problem, const Plan& plan) const = 0;

  [[nodiscard]] virtual std::size_t workspace_bytes(const Problem& problem,
                                                    const Plan& plan) const = 0;

  /// Does run()'s one-time work ahead of it.
  virtual void prepare(const Problem& problem, const Plan& plan) = 0;

  /// Throws WAVEMM_OUT_OF_MEMORY only before it has written to D.
  virtual void run(const Problem& problem, const Plan& plan, const Resources& resources) = 0;

  /// See checked_copy().
  virtual void copy(const Problem& copy, void* stream) = 0;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
};

}  // namespace wavemm
