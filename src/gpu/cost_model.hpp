#pragma once

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "gpu/facts.hpp"

namespace wavemm::gpu {

/// A plan's expected time in microseconds, less what all plans of its kernel pay alike.
double estimated_us(const Facts& facts, const Problem& problem, const Plan& plan);

}  // namespace wavemm::gpu
