#include "gpu/planner.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "core/error.hpp"
#include "gpu/cost_model.hpp"
#include "gpu/lines.hpp"
#include "gpu/tiling.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {
namespace {

using kernels::FmaArguments;
using kernels::HopperShape;

constexpr std::array<Tile, 3> kClusters{{{1, 1}, {2, 1}, {1, 2}}};
constexpr int kMaxSplit = 1024;
constexpr int kMinStepsPerSlice = 4;

// The copy engine's coordinates, and the pack kernel's indices, are signed 32-bit numbers.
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
    if (input.needs_packing() && input.packed_bytes() / 16 > kMaxExtent) {
      return "an unaligned operand is past 32 GiB";
    }
  }
  return {};
}

int best_band(const Facts& facts, const Problem& problem, const Plan& plan, const Tiling& tiling) {
  const double input_bytes = static_cast<double>(problem.m + problem.n) *
                             static_cast<double>(problem.k) * bytes_of(problem.a.type);
  if (tiling.patches_m * tiling.patches_n <= tiling.resident ||
      input_bytes <= facts.usable_l2_bytes()) {
    // DRAM is read once in any order. Neighbouring multiprocessors merge their requests to L2, so
    // they should share an operand that is not multicast. B's tile is never the smaller.
    return tiling.cluster_m > 1 ? 1 : static_cast<int>(tiling.patches_m);
  }
  // Bands of equal height, such that the patches in flight cover about a square of D.
  const double aspect =
      static_cast<double>(plan.tile_n * tiling.cluster_n) / (plan.tile_m * tiling.cluster_m);
  const double ideal = std::sqrt(static_cast<double>(tiling.resident) * aspect);
  const std::int64_t bands =
      std::max(std::llround(static_cast<double>(tiling.patches_m) / ideal), 1LL);
  return static_cast<int>(ceil_div(tiling.patches_m, bands));
}

/// Adds `plan` whole, and with the splits that would just fill one, two or three last rounds.
void add_variants(std::vector<Plan>& plans, const Facts& facts, const Problem& problem, Plan plan) {
  plan.band = plan.split_k = 1;
  const Tiling tiling(facts, problem, plan);
  if (!tiling.countable()) return;
  plan.band = best_band(facts, problem, plan, tiling);
  plans.push_back(plan);

  const std::int64_t left_over = tiling.patches % tiling.resident;
  if (left_over == 0) return;
  const std::int64_t most = std::min<std::int64_t>(tiling.steps / kMinStepsPerSlice, kMaxSplit);
  double shortest = 1;  // The time for what is left over, in rounds of whole patches.
  for (std::int64_t rounds = 1; rounds <= 3; ++rounds) {
    const std::int64_t split =
        std::clamp<std::int64_t>(most, 1, rounds * tiling.resident / left_over);
    const double time = static_cast<double>(rounds) / static_cast<double>(split);
    if (time > 0.9 * shortest) continue;
    shortest = time;
    plan.split_k = static_cast<int>(split);
    if (Tiling(facts, problem, plan).countable()) plans.push_back(plan);
  }
}

Plan fma_plan() {
  return {.kernel = Kernel::fma,
          .tile_m = FmaArguments::kTile,
          .tile_n = FmaArguments::kTile,
          .tile_k = FmaArguments::kStep};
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

template <class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (condition) return;
  fail(WAVEMM_INVALID_ARGUMENT, "plan: {}", fmt::format(message, std::forward<Args>(args)...));
}

/// The plan's kernel, tile, stages and cluster alone, if those are valid.
Plan checked_base(const Facts& facts, const Problem& problem, const Plan& plan) {
  if (plan.kernel == Kernel::fma) return fma_plan();
  require(plan.kernel == Kernel::hopper, "a GPU's kernels are hopper and fma");
  const std::string_view obstacle = obstacle_to_hopper(facts, problem);
  require(obstacle.empty(), "the hopper kernel does not apply: {}", obstacle);
  const Tile tile{plan.tile_m, plan.tile_n};
  const Tile cluster{plan.cluster_m, plan.cluster_n};
  require(std::ranges::count(kHopperTiles, tile) > 0, "hopper has no {}x{} tile", tile.m, tile.n);
  require(std::ranges::count(kClusters, cluster) > 0, "hopper has no {}x{} cluster", cluster.m,
          cluster.n);
  Plan base = hopper_plan(tile, cluster);
  require(plan.stages >= 2 && plan.stages <= base.stages, "stages must be 2 to {} for this tile",
          base.stages);
  base.stages = plan.stages;
  return base;
}

}  // namespace

std::vector<Plan> ranked_plans(const Facts& facts, const Problem& problem) {
  std::vector<Plan> plans;
  if (obstacle_to_hopper(facts, problem).empty()) {
    for (const Tile tile : kHopperTiles) {
      for (const Tile cluster : kClusters) {
        const bool has_idle_block =
            (cluster.m > 1 && problem.m <= tile.m) || (cluster.n > 1 && problem.n <= tile.n);
        if (!has_idle_block) add_variants(plans, facts, problem, hopper_plan(tile, cluster));
      }
    }
  }
  const std::size_t hopper_plans = plans.size();
  add_variants(plans, facts, problem, fma_plan());
  if (plans.size() == hopper_plans) {
    fail(WAVEMM_UNSUPPORTED, "a GPU takes at most 2^31 tiles of 64x64 in d, and k up to 2^35");
  }

  std::vector<std::pair<double, Plan>> timed;
  timed.reserve(plans.size());
  for (const Plan& plan : plans) timed.emplace_back(estimated_us(facts, problem, plan), plan);
  std::ranges::sort(timed, {}, &std::pair<double, Plan>::first);
  std::ranges::transform(timed, plans.begin(), &std::pair<double, Plan>::second);
  return plans;
}

void check_plan(const Facts& facts, const Problem& problem, const Plan& plan) {
  Plan expected = checked_base(facts, problem, plan);
  require(plan.band >= 1, "band is missing");
  require(plan.split_k >= 1 && plan.split_k <= kMaxSplit, "split_k must be 1 to {}", kMaxSplit);
  expected.band = plan.band;
  expected.split_k = plan.split_k;
  require(plan == expected, "a field does not suit this kernel; the nearest plan is '{}'",
          to_string(expected));
  require(Tiling(facts, problem, plan).countable(), "it would make more than 2^31 jobs or steps");
}

}  // namespace wavemm::gpu
