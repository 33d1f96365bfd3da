// The shapes that the tiled kernel takes. These plans say nothing yet of the schedule.
#pragma once

#include <vector>

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "gpu/facts.hpp"
#include "gpu/recipe.hpp"

namespace wavemm::gpu {

/// The few that are worth a compile by default. The last takes any problem, and packs nothing.
/// Those of a gated problem hold both halves.
std::vector<Plan> tiled_plans(const Facts& facts, const Problem& problem);

/// A whole plan, fast on large products, that neither packs nor splits.
Plan tiled_plan_without_scratch(const Facts& facts, const Problem& problem);

/// Throws unless the plan's shape can be compiled and run. Returns its shape alone.
Plan checked_tiled_plan(const Facts& facts, const Problem& problem, const Plan& plan);

/// As many as shared memory and a guess at the registers allow.
int tiled_blocks_per_unit(const Target& target, const Product& product, const Plan& plan);

/// The one tile_k of a batch-invariant product, since it decides the order of a sum.
int invariant_tile_k(const Facts& facts, const Problem& problem);

}  // namespace wavemm::gpu
