#pragma once

#include <cstdint>

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "gpu/facts.hpp"
#include "gpu/recipe.hpp"
#include "kernels/schedule.hpp"

namespace wavemm::gpu {

/// How a plan divides a problem among a GPU's blocks. See kernels::Schedule for the terms.
struct Tiling {
  Tiling(const Facts& facts, const Problem& problem, const Plan& plan);
  Tiling(const Facts& facts, const Problem& problem, const Plan& plan, const Product& product);

  /// Whether the counts fit the schedule's 31-bit arithmetic.
  [[nodiscard]] bool countable() const;
  [[nodiscard]] kernels::Schedule schedule() const;

  [[nodiscard]] std::int64_t cut() const { return patches - whole; }
  [[nodiscard]] std::int64_t partial_jobs() const {
    return streams > 0 ? 2 * streams : cut() * slices;
  }
  [[nodiscard]] std::int64_t jobs() const { return whole + partial_jobs(); }
  /// The most steps that a block takes of the cut patches at a time.
  [[nodiscard]] std::int64_t share() const {
    return streams > 0 ? ceil_div(cut() * steps, streams) : ceil_div(steps, slices);
  }

  int cluster_m, cluster_n;
  std::int64_t resident;  ///< Clusters that the GPU runs at once.
  std::int64_t patches_m, patches_n, patches, steps;
  std::int64_t band, slices, whole;
  std::int64_t streams;
  int chiplets;
};

}  // namespace wavemm::gpu
