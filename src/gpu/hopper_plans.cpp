#include "gpu/hopper_plans.hpp"

#include <algorithm>
#include <string_view>

#include "core/fusion_arguments.hpp"
#include "gpu/recipe.hpp"
#include "gpu/tensor_maps.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {
namespace {

using kernels::HopperShape;

constexpr std::array<Tile, 3> kClusters{{{1, 1}, {2, 1}, {1, 2}}};

bool splits(const Problem& problem) {
  return real_type_of(problem.a.type) == Type::f32 && problem.math != Math::tf32;
}

std::string_view obstacle_in_fusion(const Problem& problem) {
  const Fusion& f = problem.fused();
  if (f.before.given() && f.before.type != problem.d.type)
    return "the second output is not of D's type";
  if (f.grouping == WAVEMM_GROUPS_ALONG_K && bytes_of(problem.a.type) != 2) {
    return "groups along k need 16-bit A and B";
  }
  const bool in_whole_tiles = f.a_scales.given() && f.b_scales.given() &&
                              (f.b_scales.line_block | f.b_scales.first_line) % 128 == 0;
  if (problem.scales_blocks() &&
      !(is_fp8(problem.a.type) && in_whole_tiles && has_short_scales(problem))) {
    return "scales along k need fp8, scales of both A and B, and B's in blocks of 128 columns";
  }
  return {};
}

/// Empty if the hopper kernel can take the problem.
std::string_view obstacle_to_hopper(const Facts& facts, const Problem& problem) {
  if (!facts.target.is_hopper()) return "the GPU is not sm_90";
  if (real_type_of(problem.a.type) == Type::f64) return "A and B have 64-bit numbers";
  if (problem.math == Math::plain) return "math is WAVEMM_MATH_PLAIN";
  if (problem.k == 0) return "k or alpha is 0";
  if (splits(problem) && problem.k < kLeastDepthToSplit) return "k is too short to split f32";
  const Product product(facts.target, problem, {.kernel = Kernel::hopper});
  if (std::max({problem.m, product.n, product.k, problem.batches}) > kMaxMappedExtent) {
    return "a size is near or past 2^31";
  }
  if (is_complex(problem.d.type) && lines_of_result(problem, problem.d).operand.col_stride != 1) {
    return "D is complex and dense in neither dimension";
  }
  return obstacle_in_fusion(problem);
}

Plan hopper_plan(const Facts& facts, const Problem& problem, Tile tile, Tile cluster) {
  Plan plan{.kernel = Kernel::hopper,
            .tile_m = tile.m,
            .tile_n = tile.n,
            .stages = HopperShape{tile.m, tile.n}.max_stages(),
            .parts = splits(problem) ? 3 : 0,
            .gated = problem.fused().gated() ? 1 : 0,
            .cluster_m = cluster.m,
            .cluster_n = cluster.n};
  const Product product(facts.target, problem, plan);
  plan.tile_k = HopperShape::kRowBytes / product.bytes() * product.planes;
  return plan;
}

/// Two steps, so that one loads while the other is multiplied.
int least_stages(const Plan& plan) { return 2 * std::max(plan.parts, 1); }

bool has_tile(const Problem& problem, const Plan& plan) {
  // A step's sums take registers that three consumers lack, as do fused steps. D leaves in whole
  // swizzled rows.
  const int cols = plan.tile_n >> plan.gated;
  const bool is_plain = !hopper_promotes(problem, plan) && !problem.fused().grouped() &&
                        plan.gated == 0 && steps_of(problem).bits == 0;
  return plan.stages >= least_stages(plan) && (plan.tile_m <= 128 || is_plain) &&
         cols * bytes_of(real_type_of(problem.d.type)) >= HopperShape::kRowBytes &&
         (plan.gated == 0 || cols % 64 == 0) &&
         (plan.cluster_m == 1 || problem.fused().grouping != WAVEMM_GROUPS_ALONG_M) &&
         (256 % plan.tile_n == 0 || !problem.scales_blocks());
}

}  // namespace

bool hopper_gates(const Facts& facts, const Problem& problem) {
  const Fusion& f = problem.fused();
  if (!f.gated() || f.before.given() || f.grouping == WAVEMM_GROUPS_ALONG_K ||
      problem.scales_blocks() || splits(problem) || !obstacle_to_hopper(facts, problem).empty())
    return false;
  const Recipe recipe(facts.target, problem, {.kernel = Kernel::hopper, .gated = 1});
  return !recipe.packed[1] && (recipe.read[1].along_k || f.up_offset % 8 == 0);
}

std::vector<Plan> hopper_plans(const Facts& facts, const Problem& problem) {
  if (!obstacle_to_hopper(facts, problem).empty()) return {};
  const std::int64_t n = lines_of_result(problem, problem.d).length;
  std::vector<Plan> plans;
  for (const Tile tile : kHopperTiles) {
    for (const Tile cluster : kClusters) {
      const bool has_idle_block =
          (cluster.m > 1 && problem.m <= tile.m) ||
          (cluster.n > 1 && n << (problem.fused().gated() ? 1 : 0) <= tile.n);
      const Plan plan = hopper_plan(facts, problem, tile, cluster);
      if (!has_idle_block && has_tile(problem, plan)) plans.push_back(plan);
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
  Plan base = hopper_plan(facts, problem, tile, cluster);
  require_of_plan(has_tile(problem, base),
                  "hopper has no {}x{} tile in this cluster, for these types and fused steps",
                  tile.m, tile.n);
  require_of_plan(plan.stages >= least_stages(base) && plan.stages <= base.stages,
                  "stages must be {} to {} for this tile", least_stages(base), base.stages);
  base.stages = plan.stages;
  return base;
}

}  // namespace wavemm::gpu
