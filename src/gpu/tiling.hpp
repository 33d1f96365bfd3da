#pragma once

#include <cstdint>

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "gpu/facts.hpp"
#include "kernels/schedule.hpp"

namespace wavemm::gpu {

/// How a plan divides a problem among a GPU's blocks. See kernels::Schedule for the terms.
struct Tiling {
  Tiling(const Facts& facts, const Problem& problem, const Plan& plan);

  /// Whether the counts fit the schedule's 31-bit arithmetic.
  [[nodiscard]] bool countable() const;
  [[nodiscard]] kernels::Schedule schedule() const;

  [[nodiscard]] std::int64_t cut() const { return patches - whole; }
  [[nodiscard]] std::int64_t jobs() const { return whole + cut() * slices; }

  int cluster_m, cluster_n;
  std::int64_t resident;  ///< Clusters that the GPU runs at once.
  std::int64_t patches_m, patches_n, patches, steps;
  std::int64_t band, slices, whole;
};

}  // namespace wavemm::gpu
