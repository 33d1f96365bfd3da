// The mixed kernel's plans and its launch.
#pragma once

#include <vector>

#include "gpu/context.hpp"
#include "gpu/tiling.hpp"
#include "kernels/mixed/arguments.hpp"

namespace wavemm::gpu {

/// None if the kernel does not apply. They say nothing yet of the schedule.
std::vector<Plan> mixed_plans(const Facts& facts, const Problem& problem);

/// Throws unless the plan's shape can be compiled and run. Returns its shape alone.
Plan checked_mixed_plan(const Facts& facts, const Problem& problem, const Plan& plan);

int mixed_blocks_per_unit(const Target& target, const Plan& plan);

KernelSpec mixed_kernel(const Target& target, const Problem& problem, const Plan& plan);

void multiply_by_mixed(Context& context, const Facts& facts, const Problem& problem,
                       const Plan& plan, const Tiling& tiling, const kernels::Output& output,
                       Stream stream);

}  // namespace wavemm::gpu
