#pragma once

#include <vector>

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "cpu/machine.hpp"

namespace wavemm::cpu {

/// Roughly, on one thread.
double estimated_cycles(const Machine& machine, const Problem& problem);

/// The threads worth using to copy this much.
int threads_to_move(const Machine& machine, Index bytes);

/// The expected fastest first. The order of its sums does not depend on the machine's threads.
std::vector<Plan> plans_for(const Machine& machine, const Problem& problem);

/// Throws unless multiply() can run this plan.
void check_plan(const Machine& machine, const Problem& given, const Plan& plan);

}  // namespace wavemm::cpu
