#pragma once

#include <array>

#include "wavemm/sim/hopper.hpp"

namespace wavemm::sim {

/// One warp's 16 rows of a wgmma.
struct WarpProduct {
  detail::WarpgroupInstruction instruction;
  // By lane.
  std::array<const void*, 32> a;
  std::array<void*, 32> sums;
};

}  // namespace wavemm::sim
