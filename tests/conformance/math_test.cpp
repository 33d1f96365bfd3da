// wavemm_math. f32 means f32, however it is multiplied, and less is only ever asked for.
#include <algorithm>
#include <cmath>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using harness::Distribution;
using harness::Matrix;
using harness::Product;

class Math : public OnBackend {
 protected:
  /// On a card, these are large enough for plans that split f32 into bf16.
  static Shape cube() { return on_card() ? Shape{512, 512, 512} : Shape{131, 131, 131}; }
  static Shape deep() { return on_card() ? Shape{264, 264, 8200} : Shape{40, 56, 1032}; }

  /// The simulator has time for few cases, and a permitted split leaves the plain plans listed too.
  static Cases with_full_accuracy(const Cases& cases) {
    if (simulated()) return vary(cases, {with_math(WAVEMM_MATH_SPLIT)});
    return vary(cases, {as_is, with_math(WAVEMM_MATH_PLAIN), with_math(WAVEMM_MATH_SPLIT)});
  }

  static Cases f32_and_c32(const Shape& shape) {
    return {make_case(Family::f32, shape), make_case(Family::c32, shape)};
  }

  static std::vector<std::string> plans_that_split(Trial& trial);

 private:
  static bool on_card() { return backend() != WAVEMM_BACKEND_CPU && !simulated(); }
};
WAVEMM_INSTANTIATE_MANY_KERNELS(Math);

/// Values of one binade, which use every bit, times a power of two times the identity. In every
/// third row they round up to the next binade in bf16, so the order of adding their parts matters.
Edit binade_times_identity(int exponent, int exponent_of_identity) {
  return [=](const Product& p) {
    for (int index = 0; index < facts(p.a.type).parts; ++index) {
      const Matrix part = p.a.part(index);
      assign(part, [&](auto row, auto col) {
        const double below_top = part.get(row, col) * (row % 3 == 0 ? 0x1p-8 : 1);
        const double unit = std::min(2 - below_top, 2 - 0x1p-23);
        return std::ldexp(row % 2 == 0 ? unit : -unit, exponent);
      });
    }
    make_diagonal(p.b, [=](auto) { return std::ldexp(1, exponent_of_identity); });
  };
}

Edit with_roles_swapped(const Edit& edit) {
  return [=](const Product& p) { edit({p.b.transposed(), p.a.transposed()}); };
}

/// Each element of D is one product, which a multiply-add rounds correctly and a split does not.
const Values kSingleProducts{Distribution::normal, true, [](const Product& p) {
                               make_diagonal(p.b, [&](auto i) { return p.b.get(i, i); });
                             }};

/// Values that a split cannot take: one is finite in f32 but not in bf16.
const Values kUnsplittable{Distribution::normal, false, [](const Product& p) {
                             const std::int64_t last = p.a.cols - 1;
                             p.a.set(p.a.rows - 1, last, p.a.batches - 1,
                                     std::numeric_limits<float>::max());
                             for (std::int64_t col = 0; col < p.b.cols; ++col) {
                               for (int part = 0; part < facts(p.b.type).parts; ++part) {
                                 p.b.part(part).set(last, col, p.b.batches - 1, 0x1p-8);
                               }
                             }
                           }};

std::vector<std::string> Math::plans_that_split(Trial& trial) {
  const std::vector<PlanInfo> plans = trial.plans();
  std::vector<std::string> found;
  trial.load(kSingleProducts);
  for (const PlanInfo& plan : plans) {
    trial.use_plan(plan.text);
    trial.run();
    if (!trial.is_right()) found.push_back(plan.text);
  }
  trial.use_plan("");
  return found;
}

TEST_P(Math, EveryPlanIsAsAccurateAsF32) {
  const Cases cases =
      joined(f32_and_c32(cube()), {make_case(Family::f32, deep(), {unaligned, with_beta})});
  expect_every_plan_right(with_full_accuracy(cases), {kIntegers, kRandom, kPositive});
}

TEST_P(Math, TheIdentityKeepsEveryBit) {
  const Edit edit = binade_times_identity(0, 0);
  expect_every_plan_right(with_full_accuracy(f32_and_c32(cube())),
                          {{Distribution::positive, true, edit},
                           {Distribution::positive, true, with_roles_swapped(edit)},
                           extremes_times_identity()});
}

// Each scale is by itself, so that no other sends the call to plain arithmetic. They put a low
// part, or its product, below the normal range, or let a high part or its product round up past the
// top.
TEST_P(Math, TheIdentityKeepsEveryBitAtAnyScale) {
  std::vector<Values> values;
  for (const auto& [exponent, of_identity] : {std::pair{-126, 0},
                                              {-111, 0},
                                              {-104, 0},
                                              {-104, 100},
                                              {-60, -66},
                                              {-52, -52},
                                              {63, 64},
                                              {127, 0},
                                              {127, -100}}) {
    const Edit edit = binade_times_identity(exponent, of_identity);
    values.push_back({Distribution::positive, true, edit});
    values.push_back({Distribution::positive, true, with_roles_swapped(edit)});
  }
  expect_every_plan_right(with_full_accuracy({make_case(Family::f32, cube())}), values);
}

// Both factors have a middle part, and f32 holds their product.
TEST_P(Math, ProductsOfTwelveBitsAreExact) {
  const Values twelve_bits{
      Distribution::positive, true, [](const Product& p) {
        assign(p.a, [&](auto row, auto col) { return std::floor(4096 * p.a.get(row, col)); });
        make_diagonal(p.b, [&](auto i) { return std::floor(4096 * p.b.get(i, i)); });
      }};
  expect_every_plan_right(with_full_accuracy({make_case(Family::f32, cube())}), {twelve_bits});
}

TEST_P(Math, EveryPlanIsAccurateAtEveryScale) {
  expect_every_plan_right(with_full_accuracy(f32_and_c32(cube())), at_every_scale());
}

// C is D, so it shows if both the split and the kernel that stands in for it write a result.
TEST_P(Math, InfinityAndNanSpreadAsInIeeeArithmetic) {
  Shape batch = cube();
  batch.batches = 2;
  std::vector<Values> values = special_values();
  values.push_back(kUnsplittable);
  const Cases cases{make_case(Family::f32, batch, {with_beta}),
                    make_case(Family::f32, deep(), {with_beta})};
  expect_every_plan_right(with_full_accuracy(cases), values);
}

TEST_P(Math, AComplexNanSpreadsAlongItsRow) {
  const Values one_nan =
      exactly([](const Product& p) { p.a.part(1).set(5, p.a.cols - 1, 0, kNan); });
  expect_every_plan_right(with_full_accuracy({make_case(Family::c32, cube(), {with_beta})}),
                          {one_nan, kUnsplittable});
}

TEST_P(Math, NoScratchIsNeeded) {
  const Cases cases = with_full_accuracy(vary(f32_and_c32(cube()), {with_beta}));
  expect_right_with_no_scratch(cases, {kRandom, kUnsplittable});
}

TEST_P(Math, PlainTakesOnlyMultiplyAdds) {
  expect_every_plan_right(vary(f32_and_c32(cube()), {with_math(WAVEMM_MATH_PLAIN)}),
                          {kSingleProducts});
}

// Without this, the tests above could all pass on plain arithmetic.
TEST_P(Math, TheSplitRunsWhereItIsPermittedAndResumesAfterValuesThatItCannotTake) {
  const bool hopper = device->info().arch.starts_with("sm_90");
  const bool has_matrix_unit =
      backend() != WAVEMM_BACKEND_CPU &&
      make_trial(make_case(Family::bf16, cube())).plans().at(0).text.find("fma=1") ==
          std::string::npos;
  for (const wavemm_math math : {WAVEMM_MATH_DEFAULT, WAVEMM_MATH_SPLIT}) {
    Trial trial = make_trial(make_case(Family::f32, cube(), {with_math(math)}));
    const std::vector<std::string> splitting = plans_that_split(trial);
    // Such a device is judged within tolerance, which hides the split.
    if (math == WAVEMM_MATH_SPLIT && departs(WAVEMM_INEXACT_SUMS)) continue;
    EXPECT_EQ(!splitting.empty(), math == WAVEMM_MATH_SPLIT ? has_matrix_unit : hopper)
        << "math " << math;
    trial.load(kUnsplittable);
    for (const std::string& plan : splitting) {
      trial.use_plan(plan);
      EXPECT_TRUE(trial.passes());
    }
    trial.use_plan("");
    EXPECT_EQ(plans_that_split(trial), splitting);
  }
}

TEST_P(Math, AGraphDecidesAnewAtEachReplay) {
  const Cases cases{make_case(Family::f32, cube(), {with_beta}),
                    make_case(Family::f32, deep(), {with_beta})};
  for (Trial& trial : make_trials(vary(cases, {with_math(WAVEMM_MATH_SPLIT)}))) {
    const std::vector<PlanInfo> plans = trial.plans();
    // The default, and the one with the most scratch, which splits all that it can.
    for (const PlanInfo& plan :
         {plans.at(0), std::ranges::max(plans, {}, &PlanInfo::workspace_bytes)}) {
      trial.use_plan(plan.text);
      const harness::Graph graph = stream->capture([&] { trial.run(); });
      for (const Values& values : {kRandom, kUnsplittable, kRandom}) {
        trial.load(values);
        graph(*stream);
        EXPECT_TRUE(trial.is_right()) << "in a graph";
        EXPECT_TRUE(trial.passes());
        EXPECT_EQ(trial.distinct_results(), 1) << plan.text;
      }
    }
  }
}

TEST_P(Math, Tf32IsWithinItsOwnTolerance) {
  const Cases cases = vary(f32_and_c32(cube()), {with_math(WAVEMM_MATH_TF32)});
  expect_every_plan_right(cases, {kIntegers, kRandom, kPositive});
  expect_right(in_all_eight_orders({make_case(
      Family::f32, {75, 141, 139}, {with_math(WAVEMM_MATH_TF32), unaligned, with_beta})}));
}

TEST_P(Math, FastSumsAreWithinTheirOwnTolerance) {
  const Cases cases{make_case(Family::fp8, cube()),
                    make_case(Family::mixed_fp8, cube(), {with_beta})};
  expect_every_plan_right(vary(cases, {with_math(WAVEMM_MATH_FAST_SUMS)}),
                          {kIntegers, kRandom, kPositive});
}

TEST_P(Math, AChoiceForOtherTypesChangesNothing) {
  constexpr Shape kShape{40, 56, 1032};
  const Cases not_f32{make_case(Family::f64, kShape), make_case(Family::c64, kShape),
                      make_case(Family::f16_to_f32, kShape), make_case(Family::mixed_fp8, kShape)};
  expect_right(vary(not_f32, {with_math(WAVEMM_MATH_TF32)}), {kPositive});
  const Cases not_fp8{make_case(Family::f32, kShape), make_case(Family::f16_to_f32, kShape),
                      make_case(Family::i8, kShape)};
  expect_right(vary(not_fp8, {with_math(WAVEMM_MATH_FAST_SUMS)}), {kPositive});
}

}  // namespace
}  // namespace wavemm::conformance
