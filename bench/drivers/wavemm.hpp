// A case in the terms of wavemm.h.
#pragma once

#include <vector>

#include "bench/drivers/driver.hpp"

namespace wavemm::bench {

/// Refuses what wavemm.h has no way to ask for.
wavemm_problem problem_of(const Request& request);

std::vector<PlanInfo> list_plans(const wavemm_problem& problem, const wavemm_options& options);

}  // namespace wavemm::bench
