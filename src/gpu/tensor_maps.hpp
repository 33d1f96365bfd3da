#pragma once

#include "core/plan.hpp"
#include "gpu/lines.hpp"
#include "gpu/tiling.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {

/// The hopper kernel's operands. A, B and C are mappable, unless C has no data.
struct HopperOperands {
  Lines a, b, c, d;
};

/// Rows of shared memory that a block's tile of A or B fills at each step.
int rows_per_step(const Lines& input, int tile, int peers);

/// Describes the operands to the copy engine: every argument but the schedule and the output.
kernels::HopperArguments map_operands(const HopperOperands& operands, const Plan& plan,
                                      const Tiling& tiling);

}  // namespace wavemm::gpu
