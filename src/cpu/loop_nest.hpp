#pragma once

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "cpu/machine.hpp"

namespace wavemm::cpu {

/// Runs a plan that check_plan() accepts. With no memory for its scratch, runs one that needs none.
void multiply(const Machine& machine, const Problem& problem, const Plan& plan);

/// The same for a plain product, which this never turns round. Then the order of a sum follows from
/// the plan and from n, whatever m is.
void multiply_as_given(const Machine& machine, const Problem& p, const Plan& plan);

/// That one: on this thread, in blocks small enough for the stack.
void multiply_without_heap(const Machine& machine, const Problem& p);

/// Writes D from A * B, which another device left in `sums`: packed rows, in the sums' type.
void finish(const Machine& machine, const Problem& problem, std::byte* sums);

/// One matrix of a batch, from that element on. Unlike Operand::from(), it follows an array of
/// pointers.
inline Operand matrix_at(const Operand& x, Index batch, Index row, Index col) {
  if (!x.indirect) return x.from(batch, row, col);
  Operand one = x;
  one.data = static_cast<void* const*>(x.data)[batch * x.batch_stride];
  one.indirect = false;
  return one.from(0, row, col);
}

}  // namespace wavemm::cpu
