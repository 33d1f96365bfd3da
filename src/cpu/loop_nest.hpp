#pragma once

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "cpu/machine.hpp"

namespace wavemm::cpu {

/// Runs a plan that check_plan() accepts. With no memory for its scratch, runs one that needs none.
void multiply(const Machine& machine, const Problem& problem, const Plan& plan);

}  // namespace wavemm::cpu
