#pragma once

#include <vector>

#include "wavemm/sim/runtime.hpp"

namespace wavemm::sim {

/// What wavemm_sim_allocate has given out.
std::vector<Region> allocated_regions();

}  // namespace wavemm::sim
