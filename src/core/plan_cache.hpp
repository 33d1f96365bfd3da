#pragma once

#include <cstddef>
#include <limits>

#include "core/device.hpp"

namespace wavemm {

inline constexpr std::size_t kAnyWorkspace = std::numeric_limits<std::size_t>::max();

/// The tuned plan, or else the device's first, that needs at most `workspace_limit` bytes. Each
/// thread remembers a fixed number of answers, so a repeated call takes no lock and changing shapes
/// use no memory.
Plan default_plan(const Device& device, const Problem& problem, std::size_t workspace_limit);

/// Calls `run` with the plan, and if the device is too full for that, with one that needs no
/// scratch.
template <class Run>
void run_or_do_without(const Device& device, const Problem& problem, const Plan& plan,
                       const Run& run) {
  try {
    run(plan);
  } catch (const Error& error) {
    if (error.status() != WAVEMM_OUT_OF_MEMORY || device.workspace_bytes(problem, plan) == 0) throw;
    run(default_plan(device, problem, 0));
  }
}

}  // namespace wavemm
