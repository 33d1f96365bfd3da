#include <algorithm>
#include <array>

#include "gpu/small_plans.hpp"

namespace wavemm::gpu {
namespace {

constexpr std::int64_t kLeastBatches = 32, kLargestSide = 256;
constexpr int kThreads = 128;
constexpr std::array kSides{1, 4, 8, 12, 16, 24, 32, 48, 64};

/// The least of kSides that holds `size`, or else the largest.
int side_for(std::int64_t size, int multiple) {
  const auto* side = std::ranges::find_if(
      kSides, [&](int candidate) { return candidate >= size && candidate % multiple == 0; });
  return side == kSides.end() ? kSides.back() : *side;
}

/// One step, if k allows it. Blocks then overlap each other's loads, and need no second stage.
Plan plan_for(const Facts& facts, const Problem& problem, bool fma) {
  const int multiple = fma ? 1 : 16;
  const bool one_step = problem.k <= kSides.back();
  const int line = 128 / bytes_of(problem.a.type);
  return {.kernel = Kernel::tiny,
          .tile_m = side_for(problem.m, multiple),
          .tile_n = side_for(problem.n, multiple),
          .tile_k = one_step ? side_for(problem.k, fma ? 4 : 16) : line,
          .stages = one_step || !facts.target.is_nvidia() ? 1 : 2,
          .fma = fma ? 1 : 0};
}

/// Gives a block all the matrices that its threads can work on, `each` to a team.
void offer_filled(std::vector<Plan>& plans, const Facts& facts, const Problem& problem, Plan plan,
                  int each) {
  const Target& target = facts.target;
  plan.matrices = 1;
  const kernels::SmallShape one = small_shape(target, problem, plan);
  const int team_threads = one.shares() * one.lanes();
  plan.threads = static_cast<int>(round_up(team_threads, target.wave_size));
  // Several blocks must fit a unit, for some to load while others multiply and store.
  const int fitting =
      target.shared_bytes_per_unit / 4 / small_shape(target, problem, plan).shared_bytes();
  const int teams = std::max(kThreads / team_threads, 1);
  for (int matrices = fitting < teams ? fitting : teams * std::min(each, fitting / teams);
       matrices > 1; matrices /= 2) {
    Plan several = plan;
    several.matrices = matrices;
    several.threads = std::max(kThreads, plan.threads);
    if (offer_small_plan(plans, facts, problem, several)) return;
  }
  if (offer_small_plan(plans, facts, problem, plan)) return;
  // With one matrix, spare threads take parts of k, which not every tile allows.
  plan.matrices = 2;
  offer_small_plan(plans, facts, problem, plan);
}

/// More work for each thread repays working out its addresses, but leaves a unit fewer waves.
void offer_light_and_heavy(std::vector<Plan>& plans, const Facts& facts, const Problem& problem,
                           const Plan& plan, int most_each) {
  offer_filled(plans, facts, problem, plan, std::max(most_each / 2, 1));
  offer_filled(plans, facts, problem, plan, most_each);
}

void offer_by_threads(std::vector<Plan>& plans, const Facts& facts, const Problem& problem) {
  Plan plan = plan_for(facts, problem, true);
  plan.share_m = std::min(plan.tile_m, 4);
  plan.share_n = std::min(plan.tile_n, 4);
  if (plan.tile_m < 16 || bytes_of(problem.a.type) >= 8) {
    const int bytes = (plan.share_m + plan.share_n) * 4 * bytes_of(problem.a.type);
    return offer_light_and_heavy(plans, facts, problem, plan, std::clamp(256 / bytes, 1, 4));
  }
  // From here on, shared memory would hold back the multiply-adds of smaller shares.
  plan.share_m = 8;
  offer_filled(plans, facts, problem, plan, 1);
  if (plan.tile_n % 8 == 0 && plan.tile_m >= 32) plan.share_n = 8;
  if (plan.tile_m < 32) plan.share_m = 4;
  offer_filled(plans, facts, problem, plan, 1);
}

void offer_by_waves(std::vector<Plan>& plans, const Facts& facts, const Problem& problem) {
  const bool wide_sums = bytes_of(problem.a.type) >= 8;
  Plan plan = plan_for(facts, problem, false);
  plan.share_m = plan.tile_m % 32 == 0 && !wide_sums ? 32 : 16;
  plan.share_n = plan.tile_n <= 48 ? plan.tile_n : 32;
  const int most_sums = wide_sums ? 1024 : 2048;
  offer_light_and_heavy(plans, facts, problem, plan, most_sums / (plan.share_m * plan.share_n));
  if (problem.n <= plan.tile_n) return;

  // With whole rows, a block's part of a dense D is one run.
  plan.tile_n = static_cast<int>(round_up(problem.n, 32));
  for (const int rows : {32, 64}) {
    plan.tile_m = std::min(side_for(problem.m, 32), rows);
    plan.share_m = wide_sums ? 32 : plan.tile_m;
    offer_filled(plans, facts, problem, plan, 1);
  }
}

}  // namespace

std::vector<Plan> tiny_plans(const Facts& facts, const Problem& problem) {
  std::vector<Plan> plans;
  if (!small_takes(problem) || problem.batches < kLeastBatches ||
      std::max(problem.m, problem.n) > kLargestSide)
    return plans;
  const bool has_unit = small_has_matrix_unit(facts, problem);
  // A matrix instruction works on 16x16, however little of that exists.
  const std::int64_t outputs = problem.m * problem.n;
  if (!has_unit || outputs <= 12 * 12) offer_by_threads(plans, facts, problem);
  if (has_unit && outputs > 8 * 8) offer_by_waves(plans, facts, problem);
  return plans;
}

}  // namespace wavemm::gpu
