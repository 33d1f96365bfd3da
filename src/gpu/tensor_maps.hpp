#pragma once

#include "core/plan.hpp"
#include "gpu/context.hpp"
#include "gpu/lines.hpp"
#include "gpu/tiling.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {

/// The hopper kernel's operands. A, B and C are mappable, unless C has no data.
struct HopperOperands {
  Lines a, b, c, d, before;
};

/// Describes the operands to the copy engine: every argument but the schedule and the output.
kernels::HopperArguments map_operands(const Context& context, const HopperOperands& operands,
                                      const Plan& plan, const Tiling& tiling, Type multiplied);

}  // namespace wavemm::gpu
