#pragma once

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "cpu/machine.hpp"

namespace wavemm::cpu {

/// Runs a plan that check_plan() accepts. With no memory for its scratch, runs one that needs none.
void multiply(const Machine& machine, const Problem& problem, const Plan& plan);

/// That one: on this thread, in blocks small enough for the stack.
void multiply_without_heap(const Machine& machine, const Problem& p);

/// Writes D from A * B, which another device left in `sums`: packed rows, in the sums' type.
void finish(const Machine& machine, const Problem& problem, std::byte* sums);

}  // namespace wavemm::cpu
