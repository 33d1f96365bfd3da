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
inline constexpr std::array<Tile, 7> kHopperTiles{
    {{128, 256}, {192, 192}, {128, 192}, {128, 128}, {64, 192}, {64, 128}, {64, 64}}};

/// See Device::plans().
std::vector<Plan> ranked_plans(const Facts& facts, const Problem& problem);

/// See Device::check().
void check_plan(const Facts& facts, const Problem& problem, const Plan& plan);

}  // namespace wavemm::gpu
