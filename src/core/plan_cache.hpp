#pragma once

#include <cstddef>
#include <limits>

#include "core/device.hpp"

namespace wavemm {

inline constexpr std::size_t kAnyWorkspace = std::numeric_limits<std::size_t>::max();

/// The device's first plan that needs at most `workspace_limit` bytes. Each thread remembers a
/// fixed number of answers, so a repeated call takes no lock and changing shapes use no memory.
Plan default_plan(const Device& device, const Problem& problem, std::size_t workspace_limit);

}  // namespace wavemm
