// Products with a fusion. A task is one tile of D: the loop nest leaves its sums in the thread's
// cache, and the epilogue takes them from there.
#pragma once

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "cpu/machine.hpp"

namespace wavemm::cpu {

/// The plain product that a task hands to the loop nest, for which a plan's tiles are. It has no
/// data.
Problem tile_product(const Machine& machine, const Problem& fused);

void multiply_fused(const Machine& machine, const Problem& problem, const Plan& plan);

}  // namespace wavemm::cpu
