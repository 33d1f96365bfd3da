// Every plan that the library offers is right, and no other plan gives a wrong result.
#include <algorithm>
#include <regex>
#include <set>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using Plans = OnBackend;
WAVEMM_INSTANTIATE_SPARING(Plans, kHardware | kOpencl);

// The first test to run, because it compiles side by side most of the kernels that others need.
TEST_P(Plans, EveryOneOnEdgeTiles) {
  expect_every_plan_right(
      vary(families({sized<Shape>({267, 523, 1099}, {267, 139, 523})}), {as_is, with_c_apart}));
}

TEST_P(Plans, EveryOneOnBatchesAndUnalignedOperands) {
  constexpr Shape kBatched{75, 141, 523, 3};
  expect_every_plan_right({make_case(Family::bf16, kBatched, {packed, with_beta}),
                           make_case(Family::f16_to_f32, kBatched, {with_beta}),
                           make_case(Family::f16, kBatched, {transposed}),
                           make_case(Family::bf16_to_f32, kBatched, {unaligned}),
                           make_case(Family::f32, kBatched, {unaligned, with_beta})});
}

TEST_P(Plans, EveryOneOnLessThanATile) {
  expect_every_plan_right(vary(families({{3, 5, 7}}), {with_beta}), {kIntegers});
}

// With a short k, a block's next tile begins while its last is still being stored.
TEST_P(Plans, EveryOneOnManyTilesForEachUnit) {
  const Shape shape = filling_the_device(2.1, 72);
  expect_every_plan_right(
      {make_case(Family::bf16, shape), make_case(Family::f16, shape, {with_beta})}, {kIntegers});
}

// Whole tiles first, and then a few that are worth splitting.
TEST_P(Plans, EveryOneOnAnUnevenLastWave) {
  Case uneven = make_case(Family::bf16_to_f32, filling_the_device(1.05, 1032), {with_beta});
  uneven.reference_budget = 0x1p29;
  expect_every_plan_right({uneven}, {kIntegers});
}

TEST_P(Plans, TheDefaultOnManyTilesForEachUnit) {
  Cases cases = families({filling_the_device(2.1, 136)});
  for (std::size_t i = 0; i < cases.size(); ++i) {
    cases[i].reference_budget = 0x1p27;
    if (i % 2 == 0) with_c_apart(cases[i]);
    if (i % 3 == 0) unaligned(cases[i]);
  }
  expect_right(cases);
}

TEST_P(Plans, TheFirstListedIsTheDefaultAndNoneIsListedTwice) {
  for (Trial& trial : make_trials(families({kDeep}))) {
    const std::vector<PlanInfo> plans = trial.plans();
    std::set<std::string> texts;
    for (const PlanInfo& plan : plans) EXPECT_TRUE(texts.insert(plan.text).second) << plan.text;

    trial.load(kRandom);
    EXPECT_TRUE(trial.passes());
    trial.use_plan(plans.at(0).text);
    EXPECT_TRUE(trial.passes());
    EXPECT_EQ(trial.distinct_results(), 1);
  }
}

class ForeignPlans : public OnBackend {
 protected:
  void expect_right_or_refused(const Cases& cases, const std::vector<std::string>& plans) {
    std::deque<Trial> trials = make_trials(cases);
    prepare(trials, [&](const Trial&) { return plans; });
    for (Trial& trial : trials) {
      trial.load(kIntegers);
      for (const std::string& plan : plans) {
        trial.use_plan(plan);
        EXPECT_TRUE(trial.passes_or_is_refused("plan"));
      }
    }
  }
};
WAVEMM_INSTANTIATE_ON(ForeignPlans, quick_places(kHardware), slow_places(kSimulators));
// Each plan costs PoCL seconds to compile.
INSTANTIATE_TEST_SUITE_P(SlowOpencl, ForeignPlans, testing::ValuesIn(quick_places(kOpencl)),
                         testing::PrintToStringParamName());

TEST_P(ForeignPlans, OneForAnotherProblemIsRightOrRefused) {
  constexpr std::size_t kPlansOfEach = 4;
  std::vector<std::string> borrowed;
  for (const Case& lender : {make_case(Family::bf16, kDeep), make_case(Family::f64, {4, 4, 4}),
                             make_case(Family::f16, filling_the_device(1.05, 1032))}) {
    Trial trial = make_trial(lender);
    const std::vector<PlanInfo> plans = trial.plans();
    for (std::size_t i = 0; i < kPlansOfEach; ++i) {
      borrowed.push_back(plans[i * (plans.size() - 1) / (kPlansOfEach - 1)].text);
    }
    trial.use_plan_with_scratch();
    borrowed.push_back(trial.plans()[0].text);
  }
  const Cases cases = families({{3, 5, 7}, {65, 33, 0}, {139, 75, 70, 2}});
  expect_right_or_refused(vary(cases, {with_beta, unaligned}), borrowed);
}

TEST_P(ForeignPlans, OneWithAFieldChangedOrLeftOutIsRightOrRefused) {
  const Case spec =
      make_case(Family::bf16, sized<Shape>({139, 267, 523}, {75, 139, 523}), {with_beta});
  Trial lender = make_trial(spec);
  std::set<std::string> originals{lender.plans().front().text, lender.plans().back().text};
  lender.use_plan_with_scratch();
  originals.insert(lender.plans()[0].text);

  std::set<std::string> edited;
  const std::regex field(R"(( \w+=)\d+)");
  for (const std::string& text : originals) {
    for (std::sregex_iterator at(text.begin(), text.end(), field), end; at != end; ++at) {
      const std::string before = text.substr(0, at->position());
      const std::string after = at->suffix();
      edited.insert(before + after);
      for (const char* value : {"1", "3", "1000", "2147483647"}) {
        edited.insert(std::string(before).append(at->str(1)).append(value).append(after));
      }
    }
  }
  ASSERT_FALSE(edited.empty());
  expect_right_or_refused({spec}, {edited.begin(), edited.end()});
}

TEST_P(ForeignPlans, OneForAnotherBackEndIsRefused) {
  Trial trial = make_trial(make_case(Family::bf16, kOdd));
  trial.load(kIntegers);
  trial.use_plan(backend() == WAVEMM_BACKEND_CPU ? "kernel=tiled" : "kernel=direct");
  EXPECT_TRUE(trial.is_refused(WAVEMM_INVALID_ARGUMENT, "plan"));
}

}  // namespace
}  // namespace wavemm::conformance
