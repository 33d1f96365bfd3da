#pragma once

#include <array>

#include "wavemm/sim/hopper.hpp"

namespace wavemm::sim {

/// One warp's 16 rows of a wgmma.
struct WarpProduct {
  detail::WarpgroupInstruction instruction;
  std::array<void*, 32> sums;  ///< By lane.
};

}  // namespace wavemm::sim
