// Seeded random problems, for the combinations that no other test thought of.
#include <algorithm>

#include "core/environment.hpp"
#include "tests/conformance/fixture.hpp"
#include "tests/conformance/random_cases.hpp"

namespace wavemm::conformance {
namespace {

Cases plain_cases(std::uint64_t seed, int count, std::int64_t largest) {
  Dice dice(seed);
  Cases cases(count);
  for (Case& c : cases) c = random_plain_case(dice, largest);
  return cases;
}

using Sweep = OnBackend;
WAVEMM_INSTANTIATE(Sweep, kEverywhere | kOpenclOnHostMemory);

TEST_P(Sweep, RandomProblems) { expect_right(plain_cases(1, 300, 400)); }

using SlowSweep = OnBackend;
WAVEMM_INSTANTIATE(SlowSweep, kHardware);

TEST_P(SlowSweep, RandomProblemsWithEveryPlan) {
  for (std::uint64_t seed = 2; seed < 7 && !HasFailure(); ++seed) {
    expect_every_plan_right(plain_cases(seed, 50, 1500));
  }
}

std::int64_t setting(const char* name, std::int64_t usual) {
  const std::string text(environment(name));
  return text.empty() ? usual : std::stoll(text);
}

int failures() {
  return testing::UnitTest::GetInstance()->current_test_info()->result()->total_part_count();
}

class Differential : public OnBackend {
 protected:
  /// The CPU takes every listed plan. Elsewhere a plan may cost a compile, so only two do.
  static std::vector<std::string> plans_for(const Trial& trial, Dice dice) {
    constexpr int kMutations = 4;
    const std::vector<PlanInfo> listed = trial.plans();
    const auto any = [&] { return listed.at(dice.below(std::ssize(listed))).text; };
    std::vector<std::string> plans{"", any()};
    if (backend() == WAVEMM_BACKEND_CPU) {
      for (const PlanInfo& plan : listed) plans.push_back(plan.text);
    }
    for (int i = 0; i < kMutations; ++i) {
      const std::string plan = mutated(any(), dice);
      wavemm_options options = trial.options;
      options.plan = plan.c_str();
      std::vector<PlanInfo> valid;
      if (list_plans(trial.problem, options, valid) != WAVEMM_SUCCESS) continue;
      plans.push_back(plan);
      if (backend() != WAVEMM_BACKEND_CPU) break;
    }
    return plans;
  }

  static bool suits_opencl(Case spec) {
    const auto is_taken = [](Type type) { return facts(type).bytes > 1 && !facts(type).complex(); };
    const harness::Steps& given = spec.steps;
    const harness::Steps taken{.bias = given.bias,
                               .bias_along_m = given.bias_along_m,
                               .activation = given.activation,
                               .clamp_min = given.clamp_min,
                               .clamp_max = given.clamp_max};
    return is_taken(spec.b_type()) && is_taken(spec.output) && given == taken &&
           std::ranges::none_of(spec.layouts(), &Layout::pointers);
  }
};
WAVEMM_INSTANTIATE_MANY_KERNELS(Differential);
INSTANTIATE_TEST_SUITE_P(SlowOpencl, Differential, testing::ValuesIn(quick_places(kOpencl)),
                         testing::PrintToStringParamName());

TEST_P(Differential, EveryKindOfProblemWithListedAndMutatedPlans) {
  const bool compiles = backend() != WAVEMM_BACKEND_CPU;
  const std::int64_t first = setting("WAVEMM_TEST_FIRST", 0);
  const std::int64_t count = setting("WAVEMM_TEST_COUNT", sized(compiles ? 100 : 300, 12));
  const std::int64_t cases_of_a_kind = compiles ? sized(20, 4) : 1;
  std::int64_t taken = 0;
  for (std::int64_t number = first; taken < count && failures() < 20; ++number) {
    SCOPED_TRACE("WAVEMM_TEST_FIRST=" + std::to_string(number));
    Dice dice(2 * number);
    const Case spec =
        random_case(Dice(number / cases_of_a_kind * 2 + 1), dice, number % 8 == 0 ? 512 : 128);
    if (backend() == WAVEMM_BACKEND_OPENCL && !suits_opencl(spec)) continue;
    ++taken;
    const bool rounds_once = !spec.steps.any();
    expect_plans_right({spec}, [&](const Trial& trial) { return plans_for(trial, dice); },
                       {rounds_once && dice.one_in(2) ? kIntegers : kRandom});
  }
}

}  // namespace
}  // namespace wavemm::conformance
