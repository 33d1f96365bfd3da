#pragma once

#include <vector>

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "gpu/facts.hpp"

namespace wavemm::gpu {

/// See Device::plans().
std::vector<Plan> ranked_plans(const Facts& facts, const Problem& problem);

/// See Device::check().
void check_plan(const Facts& facts, const Problem& problem, const Plan& plan);

}  // namespace wavemm::gpu
