// Plans that were measured to beat the cost model's choice.
#pragma once

#include <optional>

#include "core/device.hpp"

namespace wavemm {

/// The plan of the nearest entry that the device accepts for this problem. The file is read once,
/// and if it cannot be used, one warning says why.
std::optional<Plan> tuned_plan(const Device& device, const Problem& problem);

void save_tuned_plan(const Device& device, const Problem& problem, const Plan& plan);

/// See wavemm_tuning_file().
const char* usable_tuning_file();

}  // namespace wavemm
