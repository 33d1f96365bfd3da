// The shapes that the tiny and thin kernels take. These plans say nothing yet of the schedule.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "gpu/facts.hpp"
#include "kernels/small/arguments.hpp"

namespace wavemm::gpu {

// The few that are worth a compile by default, if the problem is of the kernel's kind. Their sizes
// come from short lists, so that many problems share a kernel.
std::vector<Plan> tiny_plans(const Facts& facts, const Problem& problem);
std::vector<Plan> thin_plans(const Facts& facts, const Problem& problem);

/// Appends those of thin's that have no stages.
void offer_unstaged_plans(std::vector<Plan>& plans, const Facts& facts, const Problem& problem);

/// The first of the sizes that holds `size`, or else the last.
inline int bucket(std::int64_t size, std::initializer_list<int> sizes) {
  const auto* found = std::ranges::lower_bound(sizes, size);
  return found == sizes.end() ? *std::prev(found) : *found;
}

/// Throws unless the plan's shape can be compiled and run. Returns its shape alone.
Plan checked_small_plan(const Facts& facts, const Problem& problem, const Plan& plan);

/// Whether checked_small_plan() would take it. If so it is appended, unless it is there already.
bool offer_small_plan(std::vector<Plan>& plans, const Facts& facts, const Problem& problem,
                      const Plan& plan);

/// Whether these kernels take the problem at all, and whether they can use the matrix unit for it.
bool small_takes(const Problem& problem);
bool small_has_matrix_unit(const Facts& facts, const Problem& problem);

/// Whether the reduce kernel can finish its tiles.
bool small_can_split(const Plan& plan);

kernels::SmallShape small_shape(const Target& target, const Problem& problem, const Plan& plan);

/// As many as shared memory and a guess at the registers allow.
int small_blocks_per_unit(const Target& target, const kernels::SmallShape& shape);

}  // namespace wavemm::gpu
