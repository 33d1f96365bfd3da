#pragma once

#include "core/plan.hpp"
#include "gpu/context.hpp"
#include "gpu/lines.hpp"
#include "gpu/tiling.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {

/// The copy engine's coordinates are signed 32-bit numbers.
inline constexpr std::int64_t kMaxMappedExtent = (std::int64_t{1} << 31) - 1024;

inline kernels::u32 batch_mask(const Lines& lines) { return lines.batches == 1 ? 0 : ~0U; }

/// A box is one block's share of a tile that `peers` blocks need; see hopper::Feed.
kernels::InputMaps maps_of(const Context& context, const Lines& input, int tile, int peers,
                           bool read_once);

/// The hopper kernel's operands. A, B and C are mappable, unless C has no data.
struct HopperOperands {
  Lines a, b, c, d, before;
};

/// Describes the operands to the copy engine: every argument but the schedule and the output.
kernels::HopperArguments map_operands(const Context& context, const HopperOperands& operands,
                                      const Plan& plan, const Tiling& tiling, Type multiplied);

}  // namespace wavemm::gpu
