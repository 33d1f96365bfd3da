// The plans of every GPU's tiled kernel that a tuner or a user may write, beyond the listed ones.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <regex>
#include <set>

#include "tests/conformance/dice.hpp"
#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using Texts = std::vector<std::string>;

bool has(const std::string& plan, const char* field) {
  return plan.find(field) != std::string::npos;
}

bool accepts(const Trial& trial, const std::string& plan) {
  wavemm_options options = trial.options;
  options.plan = plan.c_str();
  std::vector<PlanInfo> ignored;
  return list_plans(trial.problem, options, ignored) == WAVEMM_SUCCESS;
}

/// Each listed tile of the kernel, with each of the schedules in place of its own.
Texts tiles_with(const Trial& trial, const Texts& schedules) {
  const std::regex schedule(" (split_k|stream_k|stagger)=[0-9]+");
  std::set<std::string> plans;
  for (const PlanInfo& plan : trial.plans()) {
    if (!plan.text.starts_with("kernel=tiled")) continue;
    for (const std::string& other : schedules) {
      plans.insert(std::regex_replace(plan.text, schedule, "") + " " + other);
    }
  }
  EXPECT_FALSE(plans.empty());
  return {plans.begin(), plans.end()};
}

Texts stream_k(const Trial& trial, std::initializer_list<int> counts) {
  Texts schedules;
  for (const int count : counts) schedules.push_back(fmt::format("split_k=1 stream_k={}", count));
  return tiles_with(trial, schedules);
}

using Schedules = OnBackend;
WAVEMM_INSTANTIATE_SPARING(Schedules, kCards);

// 2 and 5 leave whole rounds of tiles before the streams, and 4096 is more than there are steps.
TEST_P(Schedules, StreamKOnAnyNumberOfBlocks) {
  expect_plans_right(vary(families({{267, 139, 137}}), {with_beta}),
                     [](const Trial& trial) { return stream_k(trial, {1, 2, 5, 23, 4096}); },
                     {kIntegers});
}

TEST_P(Schedules, StreamKAcrossBatches) {
  expect_plans_right(
      vary(families({{75, 45, 201, 7}}), {with_c_apart, both(unaligned, transposed)}),
      [](const Trial& trial) { return stream_k(trial, {3, 11}); });
}

TEST_P(Schedules, StreamKWithOneStepOrNone) {
  expect_plans_right(vary(families({{75, 139, 5}, {75, 139, 0}}), {with_beta}),
                     [](const Trial& trial) { return stream_k(trial, {4, 64}); }, {kIntegers});
}

TEST_P(Schedules, StreamKGivesTheSameBitsOnEveryRun) {
  Trial trial = make_trial(make_case(Family::f16_to_f32, kDeep));
  trial.use_plan(stream_k(trial, {13}).at(0));
  trial.load(kRandom);
  for (int repeat = 0; repeat < sized(1000, 5); ++repeat) ASSERT_TRUE(trial.passes());
  EXPECT_EQ(trial.distinct_results(), 1);
}

// Each row of tiles starts at another step, or at the first if its own is past the last.
TEST_P(Schedules, AStaggeredStart) {
  const auto staggered = [](const Trial& trial) {
    Texts plans = tiles_with(trial, {"split_k=1 stagger=1", "split_k=2 stagger=2",
                                     "split_k=1 stream_k=5 stagger=1", "split_k=1 stagger=64"});
    // Pipelines of direct copies take none.
    std::erase_if(
        plans, [&](const auto& plan) { return !has(plan, "stages=1") && !has(plan, "stages=2"); });
    EXPECT_FALSE(plans.empty());
    return plans;
  };
  expect_plans_right(families({{523, 45, 331}}), staggered, {kIntegers});
}

// The planner lists Stream-K once there are steps enough for every block, and on AMD a stagger for
// lines that lie a multiple of 2 KiB apart.
TEST_P(Schedules, TheListedStreamKAndStagger) {
  const auto with_field = [](const char* field) {
    return [=](const Trial& trial) {
      Texts plans;
      for (const PlanInfo& plan : trial.plans()) {
        if (has(plan.text, field)) plans.push_back(plan.text);
      }
      return plans;
    };
  };
  Case spec = make_case(Family::bf16, {331, 395, 520}, {with_beta});
  spec.a.ld_multiple = 1024;
  if (device->info().arch.starts_with("gfx")) {
    ASSERT_FALSE(with_field("stagger")(make_trial(spec)).empty());
    expect_plans_right({spec}, with_field("stagger"), {kIntegers});
  }
  while (with_field("stream_k")(make_trial(spec)).empty()) {
    ASSERT_LT(spec.shape.k, 1 << 16);
    spec.shape.k += 1024;
  }
  expect_plans_right({spec}, with_field("stream_k"), {kIntegers});
}

// The tile takes so much shared memory that no unit holds more than four.
TEST_P(Schedules, SplitKAfterAWholeRound) {
  const Case spec = make_case(Family::f16, {5, 9, 139, 4 * device->info().units + 3}, {with_beta});
  const auto split = [](const Trial& trial) {
    const std::string plan =
        "kernel=tiled tile_m=32 tile_n=64 tile_k=128 stages=2 waves_m=2 waves_n=2 band=1 split_k=2";
    return Texts{accepts(trial, plan) ? plan : plan + " fma=1"};
  };
  expect_plans_right({spec}, split, {kIntegers});
}

std::string random_plan(Dice& dice) {
  const std::array fields{
      fmt::format("tile_m={}", dice.pick({32, 64, 128, 256})),
      fmt::format("tile_n={}", dice.pick({32, 64, 128, 256})),
      fmt::format("tile_k={}", dice.pick({8, 16, 32, 64, 128})),
      fmt::format("stages={}", dice.pick({1, 1, 2, 2, 3, 4, 5, 8})),
      fmt::format("waves_m={}", dice.pick({1, 2, 4, 8, 16})),
      fmt::format("waves_n={}", dice.pick({1, 2, 4, 8})),
      fmt::format("band={}", dice.pick({1, 2, 100})),
      std::string(dice.pick({"", "", "", "gather=1"})),
      std::string(dice.pick({"split_k=1", "split_k=3", "split_k=1 stream_k=7"}))};
  return fmt::format("kernel=tiled {}", fmt::join(fields, " "));
}

class Shapes : public OnBackend {
 protected:
  /// Any plan that the library accepts must compile and be right.
  void expect_random_plans_right(const std::string& seed, int count) {
    Dice dice(std::hash<std::string>{}(seed + device->info().arch));
    std::deque<Trial> trials;
    for (int i = 0; i < count; ++i) {
      const Cases choices = families({{267, 139, 267}, {75, 267, 139}});
      Case spec = choices[dice.below(std::ssize(choices))];
      spec.a.order = dice.pick({Order::row_major, Order::col_major});
      spec.b.order = dice.pick({Order::row_major, Order::col_major});
      Trial& trial = trials.emplace_back(*device, *stream, spec);
      const bool fma = has(trial.plans().back().text, "fma=1") || dice.one_in(8);
      std::string plan;
      for (int tries = 0; !accepts(trial, plan); ++tries) {
        ASSERT_LT(tries, 10000) << wavemm_last_error();
        plan = random_plan(dice) + (fma ? " fma=1" : "");
      }
      trial.use_plan(plan);
    }
    prepare(trials, [](const Trial& trial) { return Texts{trial.options.plan}; });
    for (Trial& trial : trials) {
      trial.load(kIntegers);
      EXPECT_TRUE(trial.passes());
    }
  }
};
WAVEMM_INSTANTIATE_ON(Shapes, quick_places(kCards), slow_places(kSimulators));

TEST_P(Shapes, ASeededSample) {
  expect_random_plans_right("few", static_cast<int>(24 * GetParam().share));
}

using SlowShapes = Shapes;
WAVEMM_INSTANTIATE(SlowShapes, kCards | kOneSimulator);

TEST_P(SlowShapes, ALargerSample) { expect_random_plans_right("many", 150); }

}  // namespace
}  // namespace wavemm::conformance
