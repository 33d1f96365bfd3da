#pragma once

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "gpu/facts.hpp"

namespace wavemm::gpu {

/// A plan's expected time in microseconds, good for ranking and not as a promise.
double estimated_us(const Facts& facts, const Problem& problem, const Plan& plan);

}  // namespace wavemm::gpu
