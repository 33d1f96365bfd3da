// Epilogues, scales, groups, integer weights and batch invariance.
#include <algorithm>
#include <cstring>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using harness::Extra;
using harness::ScaleBlock;
using harness::Steps;

/// Past one tile in m and n, and with a ragged last block of k.
constexpr Shape kSmall{70, 136, 152};
const std::vector<Values> kOnce{kRandom};

Change with(const Steps& steps) {
  return [=](Case& c) { c.steps = steps; };
}

void extras_unaligned(Case& c) {
  c.extras = {.order = Order::col_major, .ld_multiple = 1, .offset = 1, .step = 2};
}

constexpr Steps kEveryStep{.bias = Type::bf16,
                           .before = Type::bf16,
                           .activation = WAVEMM_GELU,
                           .scale = true,
                           .amax = true,
                           .a_scales = ScaleBlock{.lines = 1},
                           .b_scales = ScaleBlock{.lines = 1}};

Values with_ends(const std::vector<double>& ends) {
  return {harness::Distribution::normal, false, [=](const harness::Product& product) {
            assign(product.fusion[Extra::ends],
                   [&](std::int64_t, std::int64_t group) { return ends.at(group); });
          }};
}

/// Small products may not take these kernels by default. A device with no matrix unit lists none.
std::vector<std::string> best_for_weights(const Trial& trial) {
  const std::vector<PlanInfo> plans = trial.plans();
  std::vector<std::string> best;
  for (const char* kernel : {"kernel=decode", "kernel=mixed"}) {
    const auto found = std::ranges::find_if(
        plans, [&](const PlanInfo& plan) { return plan.text.starts_with(kernel); });
    if (found != plans.end()) best.push_back(found->text);
  }
  return best;
}

class Epilogues : public OnBackend {};

TEST_P(Epilogues, EachActivationWithABias) {
  Cases cases;
  for (wavemm_activation activation = 0; activation <= WAVEMM_CLAMP; ++activation) {
    const Steps steps{.bias = activation % 3 == 0   ? Type::f32
                              : activation % 3 == 1 ? Type::f16
                                                    : Type::bf16,
                      .bias_along_m = activation % 2 == 0,
                      .activation = activation,
                      .clamp_min = -0.5,
                      .clamp_max = 2};
    cases.push_back(make_case(Family::f16_to_f32, kSmall, {with(steps), scaled(0.25, 0)}));
  }
  expect_right(cases, kOnce);
}

TEST_P(Epilogues, ElementAlignmentIsEnough) {
  const Change relu = with({.bias = Type::f16, .activation = WAVEMM_RELU});
  expect_right(
      vary({make_case(Family::f16_to_f32, {1, 105, 107}, {relu}),
            make_case(Family::f16_to_f32, {37, 1, 107, 3}, {relu})},
           {both(unaligned, extras_unaligned), both(with_c_apart, transposed), scaled(0, 0.5)}),
      kOnce);
}

TEST_P(Epilogues, ActivationsKeepNanAndTakeAnyMagnitude) {
  const Values wide{harness::Distribution::normal, false, [](const harness::Product& product) {
                      assign(product.a, 0);
                      assign(product.fusion[Extra::bias], [](std::int64_t, std::int64_t col) {
                        const double size = col < 120
                                                ? static_cast<double>(col) / 12
                                                : std::exp2(8 * static_cast<double>(col - 120));
                        return col == 0 ? kNan : col == 1 ? kInfinity : col % 2 == 0 ? size : -size;
                      });
                    }};
  Cases cases;
  for (wavemm_activation activation = WAVEMM_RELU; activation <= WAVEMM_CLAMP; ++activation) {
    cases.push_back(
        make_case(Family::f16_to_f32, kSmall,
                  {with({.bias = Type::f32, .activation = activation, .clamp_max = 6})}));
  }
  expect_right(cases, {wide});
}

TEST_P(Epilogues, SplitSumsGetThemOnce) {
  const Change steps = with({.bias = Type::f32, .activation = WAVEMM_RELU});
  expect_plans_right(
      {make_case(Family::f16_to_f32, kDeep, {steps, with_beta})},
      [](const Trial& trial) -> std::vector<std::string> {
        for (const PlanInfo& plan : trial.plans()) {
          if (plan.text.find("split_k") != std::string::npos && !plan.text.ends_with("split_k=1") &&
              plan.text.find("=thin") == std::string::npos)
            return {plan.text};
        }
        return {""};
      },
      kOnce);
}

WAVEMM_INSTANTIATE_SPARING(Epilogues, kHardware | kOpencl | kOpenclOnHostMemory);

class Fusions : public OnBackend {
 protected:
  /// Hardware can afford every plan.
  void expect_all_right(const Cases& cases, const std::vector<Values>& values = kOnce) {
    simulated() ? expect_right(cases, values) : expect_every_plan_right(cases, values);
  }
};

TEST_P(Fusions, EveryStepAtOnce) {
  expect_all_right(vary({make_case(Family::bf16, kSmall, {with(kEveryStep)})},
                        {as_is, with_beta, both(unaligned, extras_unaligned),
                         [](Case& c) { c.shape = {5, 7, 9, 40}; }}));
}

TEST_P(Fusions, Gates) {
  const Steps swiglu{.bias = Type::bf16, .activation = WAVEMM_SILU, .gated = true, .amax = true};
  Steps kept = kEveryStep;
  kept.gated = true;
  expect_all_right({make_case(Family::bf16, kSmall, {with(swiglu)}),
                    make_case(Family::bf16, {3, 67, 72, 2}, {with(swiglu), packed}),
                    make_case(Family::bf16, kSmall, {with(kept)})});
}

TEST_P(Fusions, ScalesOfBlocks) {
  const Steps usual{.a_scales = ScaleBlock{1, 128}, .b_scales = ScaleBlock{128, 128}};
  const Steps uneven{
      .bias = Type::f32, .a_scales = ScaleBlock{3, 0}, .b_scales = ScaleBlock{1, 256}};
  expect_all_right({make_case(Family::fp8, {70, 264, 400}, {with(usual), with_beta}),
                    make_case(Family::fp8, {9, 40, 600, 2}, {with(uneven), extras_unaligned})});
}

TEST_P(Fusions, GroupsAlongM) {
  const Change groups = with({.bias = Type::bf16, .grouping = WAVEMM_GROUPS_ALONG_M});
  // Empty and uneven; leaving rows out; and out of order and range.
  expect_all_right(vary({make_case(Family::bf16, {300, 72, 80, 5}, {groups})}, {as_is, unaligned}),
                   {with_ends({0, 1, 1, 290, 300}), with_ends({17, 33, 161, 161, 200}),
                    with_ends({-4, 70, 20, 1e9, 100})});
}

TEST_P(Fusions, GroupsAlongK) {
  Values spoiled = with_ends({0, 1, 131, 131, 195});
  spoiled.edit = [ends = spoiled.edit](const harness::Product& product) {
    ends(product);
    product.a.set(2, 131, 0, kNan);
    product.b.set(195, 3, 0, kInfinity);
  };
  const Change groups = with({.grouping = WAVEMM_GROUPS_ALONG_K});
  expect_all_right(vary({make_case(Family::bf16, {70, 136, 200, 5}, {groups})}, {as_is, with_beta}),
                   {kRandom, spoiled});
}

TEST_P(Fusions, IntegerWeights) {
  const Change zeros = with({.b_scales = ScaleBlock{1, 64}, .zeros = true});
  const Case aligned = make_case(Family::bf16, {5, 72, 384}, {weights_of(Type::i4), zeros});
  expect_right({aligned, make_case(Family::bf16, {19, 33, 130, 2},
                                   {weights_of(Type::i4), zeros, unaligned, extras_unaligned})},
               kOnce);
  expect_plans_right({aligned}, best_for_weights, kOnce);
}

TEST_P(Fusions, NoneNeedsScratch) {
  const Change weights =
      both(weights_of(Type::i4), with({.b_scales = ScaleBlock{1, 64}, .zeros = true}));
  Steps gated = kEveryStep;
  gated.gated = true;
  expect_right_with_no_scratch(
      {make_case(Family::bf16, {19, 33, 130}, {weights, unaligned}),
       make_case(Family::bf16, {40, 35, 50, 2}, {with(gated), unaligned}),
       make_case(Family::bf16, {40, 33, 50}, {with(kEveryStep), unaligned})},
      kOnce);
}

TEST_P(Fusions, ARowsBitsDoNotDependOnTheOthers) {
  const auto most = sized<std::int64_t>(700, 70);
  for (const Family family : sized<std::vector<Family>>(
           {Family::bf16_to_f32, Family::f32, Family::fp8}, {Family::bf16_to_f32})) {
    Case spec = make_case(family, {most, 72, sized<std::int64_t>(4168, 328)},
                          {with({.invariant = true}), into(Type::f32)});
    spec.a.order = spec.d.order = Order::row_major;
    Trial trial = make_trial(spec);
    trial.load(kRandom);
    const wavemm_problem whole = trial.problem;
    const auto rows_of = [&](std::int64_t first, std::int64_t rows) {
      trial.problem = whole;
      trial.problem.a.rows = trial.problem.d.rows = rows;
      trial.problem.a.data = static_cast<const char*>(whole.a.data) +
                             first * whole.a.row_stride * facts(spec.input).bytes;
    };
    const auto row_of_d = [&](std::int64_t row) {
      std::vector<std::uint32_t> bits(spec.shape.n);
      stream->download(bits.data(),
                       static_cast<const float*>(whole.d.data) + row * whole.d.row_stride,
                       4 * bits.size());
      return bits;
    };
    ASSERT_TRUE(trial.passes());
    const std::vector<std::uint32_t> last = row_of_d(most - 1);
    for (const std::int64_t rows : {std::int64_t{1}, std::int64_t{7}, std::int64_t{65}, most}) {
      rows_of(most - rows, rows);
      trial.use_plan("");
      for (const PlanInfo& plan : sized(trial.plans(), {trial.plans().at(0)})) {
        trial.use_plan(plan.text);
        trial.reset();
        trial.run();
        ASSERT_EQ(row_of_d(rows - 1), last) << rows << " rows of " << spec << " by " << plan.text;
      }
    }
  }
}

WAVEMM_INSTANTIATE_SPARING(Fusions, kHardware);

/// Each case here is a kernel of its own.
class FusedTypes : public OnBackend {};

TEST_P(FusedTypes, Epilogues) {
  Steps wide = kEveryStep;
  wide.before = Type::f32;
  Steps unmeasured = wide;
  unmeasured.amax = false;
  expect_right({make_case(Family::f32, kOdd, {with(wide), with_beta}),
                make_case(Family::f32, {520, 520, 520}, {with(unmeasured), with_beta}),
                make_case(Family::f64, kOdd,
                          {with({.bias = Type::f64, .activation = WAVEMM_RELU}), with_beta}),
                make_case(Family::fp8, kOdd, {with(kEveryStep), into(Type::e4m3)}),
                make_case(Family::i8, kOdd, {with(kEveryStep), into(Type::bf16)}),
                make_case(Family::mixed_integers, kOdd,
                          {with({.scale = true, .a_scales = ScaleBlock{}}), into(Type::i8),
                           scaled(0x1p-8, 1)}),
                make_case(Family::i8, {70, 72, 300},
                          {with({.a_scales = ScaleBlock{1, 128}}), into(Type::f32)})},
               kOnce);
}

TEST_P(FusedTypes, Groups) {
  Cases cases;
  for (const wavemm_grouping along : {WAVEMM_GROUPS_ALONG_M, WAVEMM_GROUPS_ALONG_K}) {
    for (const Family family : {Family::f16_to_f32, Family::f32, Family::f64, Family::fp8}) {
      cases.push_back(
          make_case(family, {200, 136, 208, 3}, {with({.grouping = along}), with_beta}));
    }
  }
  const Steps experts{.activation = WAVEMM_SILU, .gated = true, .grouping = WAVEMM_GROUPS_ALONG_M};
  Steps in_blocks = experts, of_weights = experts;
  in_blocks.a_scales = ScaleBlock{1, 128};
  in_blocks.b_scales = ScaleBlock{128, 128};
  of_weights.b_scales = ScaleBlock{1, 128};
  cases.push_back(make_case(Family::bf16, {200, 136, 208, 3}, {with(experts)}));
  cases.push_back(make_case(Family::fp8, {200, 128, 256, 3}, {with(in_blocks)}));
  cases.push_back(
      make_case(Family::bf16, {50, 136, 256, 7}, {with(of_weights), weights_of(Type::i4)}));
  expect_right(cases, kOnce);
  expect_right_with_no_scratch(Cases(cases.end() - 3, cases.end()), kOnce);
}

TEST_P(FusedTypes, IntegerWeights) {
  Cases cases;
  for (const Family family : {Family::bf16, Family::f16}) {
    for (const Type type : {Type::i4, Type::i8, Type::u8}) {
      const bool is_f16 = family == Family::f16;
      const Steps steps{.bias = Type::f32,
                        .b_scales = ScaleBlock{1, is_f16             ? 32
                                                  : type == Type::i8 ? 0
                                                                     : 128},
                        .zeros = is_f16};
      cases.push_back(
          make_case(family, {is_f16 ? 40 : 1, 200, 640}, {weights_of(type), with(steps)}));
    }
  }
  expect_right(cases, kOnce);
  expect_plans_right(cases, best_for_weights, kOnce);
}

TEST_P(FusedTypes, IntegerWeightsThatAreConvertedFirst) {
  Cases cases;
  for (const Type type : {Type::i4, Type::u8}) {
    for (const std::int64_t group : {64, 20}) {
      const Change steps = with({.b_scales = ScaleBlock{1, group}, .zeros = true});
      cases.push_back(make_case(Family::bf16, {130, 70, 203}, {weights_of(type), steps}));
      cases.back().b.line_gap = group == 20 ? 0 : 3;
    }
  }
  expect_right(cases, kOnce);
}

WAVEMM_INSTANTIATE_MANY_KERNELS(FusedTypes);

class FusedOnCpus : public OnBackend {};

TEST_P(FusedOnCpus, IntegerWeightsWithFewRows) {
  Cases cases;
  for (std::int64_t rows = 1; rows <= 9; ++rows) {
    for (const Type type : {Type::i4, Type::i8, Type::u8}) {
      // A group of 96 lies across the end of a chain of additions.
      const std::int64_t turn = std::ssize(cases) + rows;
      const Steps steps{.b_scales = ScaleBlock{1, std::array{32, 96, 0}[turn % 3]},
                        .zeros = turn % 4 < 2};
      const Shape shape{rows, 33 + rows, rows % 4 == 1 ? 4320 : 192, 1 + rows % 2};
      for (const Family family : {Family::bf16_to_f32, Family::f16_to_f32}) {
        cases.push_back(make_case(family, shape, {weights_of(type), with(steps)}));
      }
    }
  }
  const Steps gated{.activation = WAVEMM_SILU, .gated = true, .b_scales = ScaleBlock{1, 64}};
  cases.push_back(make_case(Family::bf16, {2, 70, 128}, {weights_of(Type::i4), with(gated)}));
  // Every other column starts within a byte.
  cases.push_back(cases.front());
  cases.back().b.line_gap = 1;
  expect_right(cases, kOnce);
}

WAVEMM_INSTANTIATE(FusedOnCpus, kCpu);

class FusedOnCards : public OnBackend {};

TEST_P(FusedOnCards, ManyRoundsOfTiles) {
  const Shape shape = filling_the_device(2.3, 584);
  const Steps experts{.activation = WAVEMM_SILU, .gated = true, .grouping = WAVEMM_GROUPS_ALONG_M};
  Cases cases{
      make_case(Family::bf16, shape, {with(kEveryStep), with_beta}),
      make_case(Family::bf16, {shape.m, shape.n, shape.k, 9}, {with(experts)}),
      make_case(Family::bf16, {shape.m / 2, shape.n / 2, 2000, 5},
                {with({.grouping = WAVEMM_GROUPS_ALONG_K})}),
      make_case(Family::fp8, shape,
                {with({.a_scales = ScaleBlock{1, 128}, .b_scales = ScaleBlock{128, 128}})})};
  for (Case& spec : cases) spec.reference_budget = 0x1p27;
  expect_right(cases, kOnce);
}

TEST_P(FusedOnCards, EveryPlanOfIntegerWeights) {
  const Change steps = with({.b_scales = ScaleBlock{1, 128}, .zeros = true});
  expect_every_plan_right({make_case(Family::bf16, {3, 56, 1152}, {weights_of(Type::i4), steps})},
                          kOnce);
}

WAVEMM_INSTANTIATE_ON(FusedOnCards, quick_places(kCards), simulated_places({"sm_90", "gfx942"}));

}  // namespace
}  // namespace wavemm::conformance
