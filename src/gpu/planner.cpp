#include "gpu/planner.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/gating.hpp"
#include "gpu/decode_plans.hpp"
#include "gpu/estimate.hpp"
#include "gpu/hopper_plans.hpp"
#include "gpu/mixed_plans.hpp"
#include "gpu/panels.hpp"
#include "gpu/program.hpp"
#include "gpu/small_plans.hpp"
#include "gpu/tiled_plans.hpp"
#include "gpu/tiling.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {
namespace {

constexpr int kMaxSplit = 1024, kMaxStreams = 4096, kMaxStagger = 64;
constexpr int kMinStepsPerSlice = 4;

/// What the planner needs of a kernel that multiplies.
struct Multiplier {
  Kernel kernel;
  std::vector<Plan> (*shapes)(const Facts&, const Problem&);
  Plan (*checked_shape)(const Facts&, const Problem&, const Plan&);
  double (*microseconds)(const Facts&, const Problem&, const Plan&);
};

constexpr std::array kMultipliers{
    Multiplier{Kernel::hopper, hopper_plans, checked_hopper_plan, hopper_us},
    Multiplier{Kernel::tiled, tiled_plans, checked_tiled_plan, tiled_us},
    Multiplier{Kernel::tiny, tiny_plans, checked_small_plan, small_us},
    Multiplier{Kernel::thin, thin_plans, checked_small_plan, small_us},
    Multiplier{Kernel::decode, decode_plans, checked_decode_plan, decode_us},
    Multiplier{Kernel::mixed, mixed_plans, checked_mixed_plan, mixed_us}};

int best_band(const Facts& facts, const Problem& problem, const Plan& plan, const Tiling& tiling) {
  const Product product(facts.target, problem, plan);
  const double input_bytes = real(problem.m + product.n) * real(product.k) * product.bytes();
  const std::int64_t sharing_l2 = std::max<std::int64_t>(tiling.resident / tiling.chiplets, 1);
  if (tiling.patches_m * tiling.patches_n <= sharing_l2 || input_bytes <= facts.usable_l2_bytes()) {
    // Where D is most of the traffic, whole rows of it should reach DRAM together.
    if (real(problem.m * problem.n) * bytes_of(problem.d.type) > 2 * input_bytes) return 1;
    // DRAM is read once in any order. Neighbouring multiprocessors merge their requests to L2, so
    // they should share an operand that is not multicast. B's tile is never the smaller.
    return tiling.cluster_m > 1 ? 1 : static_cast<int>(tiling.patches_m);
  }
  // Bands of equal height, such that the patches in flight cover about a square of D.
  const double aspect =
      static_cast<double>(plan.tile_n * tiling.cluster_n) / (plan.tile_m * tiling.cluster_m);
  const double ideal = std::sqrt(static_cast<double>(sharing_l2) * aspect);
  const std::int64_t bands =
      std::max(std::llround(static_cast<double>(tiling.patches_m) / ideal), 1LL);
  return static_cast<int>(ceil_div(tiling.patches_m, bands));
}

/// On AMD, rows of k this far apart are reported to meet in the cache.
bool rows_alias(const Facts& facts, const Problem& problem, const Plan& plan) {
  if (facts.target.is_nvidia()) return false;
  const Recipe recipe(facts.target, problem, plan);
  const auto alias = [](const Lines& lines) {
    return lines.along_k && lines.count > 1 && lines.aligned_to(2048);
  };
  return alias(recipe.read[0]) || alias(recipe.read[1]);
}

/// Whether tiles may be cut along k, or start at different places along it.
bool may_reorder_k(const Problem& problem, const Plan& plan) {
  const Fusion& fusion = problem.fused();
  return !fusion.invariant && !fusion.grouped() && plan.gated == 0 &&
         plan.kernel != Kernel::decode &&
         (plan.kernel != Kernel::tiled || !problem.scales_blocks());
}

/// Adds `plan` whole, with the splits that would just fill one, two or three last rounds, and with
/// the last round as Stream-K.
void add_variants(std::vector<Plan>& plans, const Facts& facts, const Problem& problem, Plan plan) {
  plan.band = plan.split_k = 1;
  const Tiling tiling(facts, problem, plan);
  if (!tiling.countable()) return;
  plan.band = best_band(facts, problem, plan, tiling);
  plans.push_back(plan);
  if (!may_reorder_k(problem, plan)) return;
  if (plan.kernel == Kernel::tiled && plan.gather == 0 && rows_alias(facts, problem, plan)) {
    plans.push_back(plan);
    plans.back().stagger = 2;
  }

  const std::int64_t left_over = tiling.patches % tiling.resident;
  if (left_over == 0 || (plan.is_small() && !small_can_split(plan))) return;
  const int least_steps = plan.is_small() ? 1 : kMinStepsPerSlice;
  const std::int64_t most = std::min<std::int64_t>(tiling.steps / least_steps, kMaxSplit);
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

  // Where equal slices fill the GPU, Stream-K would only repeat them.
  if (plan.kernel != Kernel::tiled || tiling.resident % left_over == 0 ||
      tiling.resident > kMaxStreams ||
      left_over * tiling.steps < kMinStepsPerSlice * tiling.resident)
    return;
  plan.split_k = 1;
  plan.stream_k = static_cast<int>(tiling.resident);
  if (Tiling(facts, problem, plan).countable()) plans.push_back(plan);
}

/// What a plan's kernel multiplies: the problem, or each half of a gated one.
std::vector<Problem> products_of(const Problem& problem, const Plan& plan) {
  if (!gates_apart(problem, plan)) return {problem};
  const auto [left, right] = halves_of(problem);
  return {left, right};
}

/// Every tile of hopper sums in one order, as does every tile of tiled with one tile_k. Which of
/// them it is does not depend on m.
void check_is_invariant(const Facts& facts, const Problem& problem, const Plan& plan) {
  const bool by_hopper = std::ranges::none_of(
      products_of(problem, {}),
      [&](const Problem& product) { return hopper_plans(facts, product).empty(); });
  if (by_hopper) {
    const int gated = hopper_gates(facts, problem) ? 1 : 0;
    return require_of_plan(plan.kernel == Kernel::hopper && plan.gated == gated,
                           "this batch-invariant product needs kernel=hopper{}",
                           gated != 0 ? " gated=1" : "");
  }
  const int tile_k = invariant_tile_k(facts, problem);
  const bool fma = tiled_plans(facts, products_of(problem, {})[0]).back().fma != 0;
  require_of_plan(plan.kernel == Kernel::tiled && plan.tile_k == tile_k && (plan.fma != 0) == fma,
                  "this batch-invariant product needs kernel=tiled tile_k={}{}", tile_k,
                  fma ? " fma=1" : "");
}

/// Throws unless the plan's shape suits all that it would multiply. Returns its shape alone.
Plan checked_shape(const Multiplier& multiplier, const Facts& facts, const Problem& problem,
                   const Plan& plan) {
  const bool can_gate = plan.kernel == Kernel::hopper ? hopper_gates(facts, problem)
                                                      : problem.fused().gated() && plan.gather != 0;
  require_of_plan(plan.gated == 0 || can_gate,
                  "no tile of this plan can hold both halves of a gated product");
  if (problem.fused().invariant) check_is_invariant(facts, problem, plan);
  Plan shape;
  for (const Problem& product : products_of(problem, plan))
    shape = multiplier.checked_shape(facts, product, plan);
  return shape;
}

std::vector<Plan> shapes_for(const Multiplier& multiplier, const Facts& facts,
                             const Problem& problem) {
  if (!problem.fused().gated() && !problem.fused().invariant)
    return multiplier.shapes(facts, problem);
  std::vector<Plan> shapes = multiplier.shapes(facts, products_of(problem, {}).back());
  if (problem.fused().gated() &&
      (multiplier.kernel == Kernel::hopper || multiplier.kernel == Kernel::tiled)) {
    std::ranges::copy(multiplier.shapes(facts, problem), std::back_inserter(shapes));
  }
  std::erase_if(shapes, [&](const Plan& shape) {
    try {
      checked_shape(multiplier, facts, problem, shape);
      return false;
    } catch (const Error&) {
      return true;
    }
  });
  return shapes;
}

}  // namespace

std::vector<Plan> ranked_plans(const Facts& facts, const Problem& problem) {
  std::vector<std::pair<double, Plan>> timed;
  bool one_without_scratch = false;
  for (const Multiplier& multiplier : kMultipliers) {
    for (const Plan& shape : shapes_for(multiplier, facts, problem)) {
      const Panels panels(facts.target, problem, shape);
      if (!panels.fit()) continue;
      const std::vector<Problem> products = products_of(panels.at(0), shape);
      const Problem panel = typical_group(products.back());
      std::vector<Plan> variants;
      add_variants(variants, facts, panel, shape);
      for (const Plan& plan : variants) {
        // A split suits the first panel, and the last may have many more tiles left over.
        if (panels.count() > 1 &&
            Program(facts, problem, plan).workspace_bytes() > kMaxScratchBytes)
          continue;
        timed.emplace_back(real(panels.count() * std::ssize(products)) *
                               multiplier.microseconds(facts, panel, plan),
                           plan);
        one_without_scratch |= plan.gather != 0;
      }
    }
  }
  if (timed.empty() && problem.fusion) {
    fail(WAVEMM_UNSUPPORTED, "the copies or gates of 256 columns would not fit in {} MiB",
         kMaxPackedBytes >> 20);
  }
  if (!one_without_scratch && !problem.fusion) {
    fail(WAVEMM_UNSUPPORTED, "a GPU takes at most 2^31 tiles of 64x64 in d, and k up to 2^35");
  }

  std::ranges::stable_sort(timed, {}, &std::pair<double, Plan>::first);
  std::vector<Plan> plans(timed.size());
  std::ranges::transform(timed, plans.begin(), &std::pair<double, Plan>::second);
  return plans;
}

void check_plan(const Facts& facts, const Problem& problem, const Plan& plan) {
  const bool tiled = plan.kernel == Kernel::tiled;
  const auto* multiplier = std::ranges::find(kMultipliers, plan.kernel, &Multiplier::kernel);
  require_of_plan(multiplier != kMultipliers.end(),
                  "a GPU's kernels are hopper, tiled, tiny, thin, decode and mixed");
  Plan expected = checked_shape(*multiplier, facts, problem, plan);
  require_of_plan(plan.band >= 1, "band is missing");
  require_of_plan(plan.split_k >= 1 && plan.split_k <= kMaxSplit, "split_k must be 1 to {}",
                  kMaxSplit);
  expected.band = plan.band;
  expected.split_k = may_reorder_k(problem, plan) ? plan.split_k : 1;
  if (tiled && may_reorder_k(problem, plan)) {
    require_of_plan(plan.stream_k <= kMaxStreams, "stream_k must be at most {}", kMaxStreams);
    require_of_plan(plan.stream_k == 0 || plan.split_k == 1, "stream_k needs split_k=1");
    require_of_plan(plan.stagger <= kMaxStagger, "stagger must be at most {}", kMaxStagger);
    expected.stream_k = plan.stream_k;
    if (plan.stages <= kernels::TiledShape::kMostStagesThroughRegisters)
      expected.stagger = plan.stagger;
  }
  require_of_plan(plan == expected, "a field does not suit this kernel; the nearest plan is '{}'",
                  to_string(expected));
  const Panels panels(facts.target, problem, plan);
  require_of_plan(panels.fit(), "k is too long for packed copies to fit in {} MiB",
                  kMaxPackedBytes >> 20);
  require_of_plan(Tiling(facts, typical_group(panels.at(0)), plan).countable(),
                  "it would make more than 2^31 jobs or steps");
}

}  // namespace wavemm::gpu
