#include "gpu/hopper_plans.hpp"

#include <algorithm>
#include <string_view>

#include "gpu/lines.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {
namespace {

using kernels::HopperShape;

constexpr std::array<Tile, 3> kClusters{{{1, 1}, {2, 1}, {1, 2}}};

// The copy engine's coordinates are signed 32-bit numbers.
constexpr std::int64_t kMaxExtent = (std::int64_t{1} << 31) - 1024;

/// Empty if the hopper kernel can take the problem.
std::string_view obstacle_to_hopper(const Facts& facts, const Problem& problem) {
  if (!facts.target.is_hopper()) return "the GPU is not sm_90";
  if (bytes_of(problem.a.type) != 2) return "A and B are not f16 or bf16";
  if (problem.k == 0) return "k or alpha is 0";
  if (std::max({problem.m, problem.n, problem.k, problem.batches}) > kMaxExtent) {
    return "a size is near or past 2^31";
  }
  for (const Lines& input : inputs_of(problem)) {
    if (input.operand.data != nullptr && !input.mappable() && !input.can_be_packed()) {
      return "an unaligned operand is past 32 GiB";
    }
  }
  return {};
}

Plan hopper_plan(Tile tile, Tile cluster) {
  return {.kernel = Kernel::hopper,
          .tile_m = tile.m,
          .tile_n = tile.n,
          .tile_k = HopperShape::kStep,
          .stages = HopperShape{tile.m, tile.n}.max_stages(),
          .cluster_m = cluster.m,
          .cluster_n = cluster.n};
}

}  // namespace

std::vector<Plan> hopper_plans(const Facts& facts, const Problem& problem) {
  if (!obstacle_to_hopper(facts, problem).empty()) return {};
  std::vector<Plan> plans;
  for (const Tile tile : kHopperTiles) {
    for (const Tile cluster : kClusters) {
      const bool has_idle_block =
          (cluster.m > 1 && problem.m <= tile.m) || (cluster.n > 1 && problem.n <= tile.n);
      if (!has_idle_block) plans.push_back(hopper_plan(tile, cluster));
    }
  }
  return plans;
}

Plan checked_hopper_plan(const Facts& facts, const Problem& problem, const Plan& plan) {
  const std::string_view obstacle = obstacle_to_hopper(facts, problem);
  require_of_plan(obstacle.empty(), "the hopper kernel does not apply: {}", obstacle);
  const Tile tile{plan.tile_m, plan.tile_n};
  const Tile cluster{plan.cluster_m, plan.cluster_n};
  require_of_plan(std::ranges::count(kHopperTiles, tile) > 0, "hopper has no {}x{} tile", tile.m,
                  tile.n);
  require_of_plan(std::ranges::count(kClusters, cluster) > 0, "hopper has no {}x{} cluster",
                  cluster.m, cluster.n);
  Plan base = hopper_plan(tile, cluster);
  require_of_plan(plan.stages >= 2 && plan.stages <= base.stages,
                  "stages must be 2 to {} for this tile", base.stages);
  base.stages = plan.stages;
  return base;
}

}  // namespace wavemm::gpu
