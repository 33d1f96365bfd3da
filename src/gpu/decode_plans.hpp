// The decode kernel's plans and its launch.
#pragma once

#include <vector>

#include "gpu/context.hpp"
#include "gpu/tiling.hpp"
#include "kernels/decode/arguments.hpp"

namespace wavemm::gpu {

inline kernels::DecodeShape decode_shape(const Plan& plan) {
  return {plan.tile_m, plan.tile_n, plan.tile_k, plan.share_n};
}

/// None if the kernel does not apply. They say nothing yet of the schedule.
std::vector<Plan> decode_plans(const Facts& facts, const Problem& problem);

/// Throws unless the plan's shape can be compiled and run. Returns its shape alone.
Plan checked_decode_plan(const Facts& facts, const Problem& problem, const Plan& plan);

int decode_blocks_per_unit(const Target& target, const Problem& problem, const Plan& plan);

KernelSpec decode_kernel(const Target& target, const Problem& problem, const Plan& plan);

void multiply_by_decode(Context& context, const Facts& facts, const Problem& problem,
                        const Plan& plan, const Tiling& tiling, const kernels::Output& output,
                        Stream stream);

}  // namespace wavemm::gpu
