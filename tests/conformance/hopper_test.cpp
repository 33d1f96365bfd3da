// sm_90's kernels where their blocks take several jobs each, which small problems do not show.
#include <regex>
#include <set>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using harness::ScaleBlock;
using harness::Steps;

class Hopper : public OnBackend {
 protected:
  void SetUp() override {
    OnBackend::SetUp();
    if (!IsSkipped() && !device->info().arch.starts_with("sm_90")) GTEST_SKIP() << "not an sm_90";
  }

  /// With the first listed plan for each text that `pattern` finds.
  void expect_right_by_each(const std::string& pattern, const Case& spec) {
    const std::string kernel =
        spec.b_input && facts(spec.input).bytes == 2 ? "kernel=mixed" : "kernel=hopper";
    const auto plans_of = [&](const Trial& trial) {
      std::set<std::string> seen;
      std::vector<std::string> plans;
      for (const PlanInfo& plan : trial.plans()) {
        std::smatch found;
        if (plan.text.starts_with(kernel) &&
            std::regex_search(plan.text, found, std::regex(pattern)) &&
            seen.insert(found.str()).second)
          plans.push_back(plan.text);
      }
      EXPECT_FALSE(plans.empty()) << "no " << pattern << " for " << spec;
      return plans;
    };
    expect_plans_right({spec}, plans_of, {kRandom});
  }

  /// Each matrix has ragged tiles, and together they have `rounds` of the largest for each unit.
  static Case many_tiles(Family family, double rounds, const Steps& steps = {}) {
    constexpr int kMostUnits = 132;
    const auto count = static_cast<std::int64_t>(rounds * kMostUnits / 4);
    Case spec = make_case(family, {136, steps.gated ? 136 : 264, 392, count});
    if (steps.grouping == WAVEMM_GROUPS_ALONG_M) spec.shape.m *= count;
    if (steps.grouping == WAVEMM_GROUPS_ALONG_K) spec.shape.k = 150 * count + 7;
    spec.steps = steps;
    spec.reference_budget = 0x1p28;
    return spec;
  }
};
using SlowHopper = Hopper;

const auto kPlaces =
    testing::Values(Place{WAVEMM_BACKEND_CUDA}, Place{WAVEMM_BACKEND_SIM, "sm_90"});
INSTANTIATE_TEST_SUITE_P(, Hopper, kPlaces, testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, SlowHopper, kPlaces, testing::PrintToStringParamName());

constexpr Steps kExperts{.bias = Type::bf16,
                         .activation = WAVEMM_SILU,
                         .gated = true,
                         .grouping = WAVEMM_GROUPS_ALONG_M};

TEST_P(Hopper, TheLargestTileAddsC) {
  Case spec = many_tiles(Family::bf16, 1.1);
  with_beta(spec);
  expect_right_by_each("tile_m=128 tile_n=256(?=.*cluster_m=2.*split_k=1$)", spec);
}

TEST_P(Hopper, GatedExperts) {
  expect_right_by_each("gated=1", many_tiles(Family::bf16, 0.5, kExperts));
}

TEST_P(Hopper, ATileThatIsNotWholeStripsAddsCOnce) {
  Case spec = many_tiles(Family::bf16, 0.2);
  with_beta(spec);
  expect_right_by_each("tile_m=128 tile_n=160(?=.*split_k=1$)", spec);
}

/// k ends within a step.
Case of_weights(Type type, Shape shape, const Steps& steps) {
  Case spec = make_case(Family::bf16, shape, {weights_of(type)});
  spec.steps = steps;
  spec.reference_budget = 0x1p28;
  return spec;
}

TEST_P(Hopper, IntegerWeightsAreCutAlongK) {
  const Steps steps{.bias = Type::f32, .b_scales = ScaleBlock{1, 64}, .zeros = true};
  expect_right_by_each(R"(split_k=(?=[2-9]))", of_weights(Type::i4, {19, 203, 2368}, steps));
}

TEST_P(SlowHopper, EachTileOfIntegerWeights) {
  Steps experts = kExperts;
  experts.b_scales = ScaleBlock{1, 32};
  const Steps channels{.b_scales = ScaleBlock{.lines = 1}, .zeros = true};
  for (const Case& spec : {of_weights(Type::i4, {700, 264, 288, 70}, experts),
                           of_weights(Type::u8, {136, 264, 160, 60}, channels),
                           of_weights(Type::i4, {27, 259, 1152, 3}, channels)}) {
    expect_right_by_each(R"(tile_m=\d+ tile_n=\d+)", spec);
  }
}

TEST_P(SlowHopper, EachTileAndClusterWithEachKindOfStep) {
  const Steps kept{.bias = Type::bf16,
                   .before = Type::bf16,
                   .activation = WAVEMM_GELU,
                   .scale = true,
                   .amax = true};
  const Steps rows{.a_scales = ScaleBlock{.lines = 1}, .b_scales = ScaleBlock{.lines = 1}};
  const Steps blocks{.a_scales = ScaleBlock{1, 128}, .b_scales = ScaleBlock{128, 128}};
  for (const Case& spec :
       {many_tiles(Family::bf16, 1.1, kept), many_tiles(Family::bf16, 1.1, kExperts),
        many_tiles(Family::f16_to_f32, 1.1, {.grouping = WAVEMM_GROUPS_ALONG_K}),
        many_tiles(Family::fp8, 1.1, rows), many_tiles(Family::fp8, 1.1, blocks)}) {
    expect_right_by_each(R"(tile_m=\d+ tile_n=\d+)", spec);
    expect_right_by_each(R"(cluster_m=\d cluster_n=\d)", spec);
  }
}

}  // namespace
}  // namespace wavemm::conformance
