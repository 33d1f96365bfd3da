// The shapes that the hopper kernel takes. These plans say nothing yet of the schedule.
#pragma once

#include <array>
#include <vector>

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "gpu/facts.hpp"

namespace wavemm::gpu {

struct Tile {
  int m, n;
  bool operator==(const Tile&) const = default;
};

/// Each is a kernel to compile for every type and layout, so they are few.
inline constexpr std::array<Tile, 8> kHopperTiles{
    {{128, 256}, {192, 192}, {128, 192}, {128, 160}, {128, 128}, {64, 192}, {64, 128}, {64, 64}}};

/// Whether the kernel moves its sums out of the matrix unit after each step, and adds them in f32.
inline bool hopper_promotes(const Problem& problem, const Plan& plan) {
  return plan.parts != 0 || problem.scales_blocks() ||
         (is_fp8(problem.a.type) && problem.math != Math::fast_sums);
}

/// Whether a tile can hold both halves of this gated problem.
bool hopper_gates(const Facts& facts, const Problem& problem);

/// None if the kernel does not apply. Those of a gated problem hold both halves.
std::vector<Plan> hopper_plans(const Facts& facts, const Problem& problem);

/// Throws unless the plan's shape can be compiled and run. Returns its shape alone.
Plan checked_hopper_plan(const Facts& facts, const Problem& problem, const Plan& plan);

}  // namespace wavemm::gpu
