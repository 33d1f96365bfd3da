// Wide sums, single rounding, special values and the floating-point environment.
#include <cfenv>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using harness::Product;

using Numerics = OnBackend;
WAVEMM_INSTANTIATE(Numerics, kEverywhere);

Cases wide_types(const Shape& shape) {
  return vary({make_case(Family::f32, shape), make_case(Family::f64, shape)}, {as_is, transposed});
}

// A 16-bit sum of ones stops at 256 or 2048.
TEST_P(Numerics, SumsAreWide) {
  const Values passes_65504_and_cancels = exactly([](const Product& p) {
    assign(p.a, 16);
    assign(p.b, [&](auto row, auto) { return row == 0 ? 19 : row < p.b.rows / 2 ? 16 : -16; });
  });
  // Where each step of a sum may lose a bit, thousands of large ones would swamp the result.
  const Values does_so_in_few_steps = exactly([](const Product& p) {
    assign(p.a, 16);
    assign(p.b, [&](auto row, auto) { return row < 17 ? 512 : row < p.b.rows - 16 ? 0 : -512; });
  });
  std::vector<Values> values{constants(1, 1), does_so_in_few_steps};
  if (!departs(WAVEMM_INEXACT_SUMS)) values.push_back(passes_65504_and_cancels);
  constexpr Shape kShape{24, 40, 4096};
  expect_every_plan_right({make_case(Family::f16, kShape), make_case(Family::bf16, kShape)},
                          values);
}

// These sums need more bits than D has, so rounding a part of k, or rounding before C, shows.
TEST_P(Numerics, DIsRoundedOnce) {
  const Values large_sums = exactly([](const Product& p) {
    assign(p.a, [&](auto row, auto col) { return p.a.get(row, col) * 5 + 2; });
  });
  constexpr Shape kShape{64, 72, 14336};
  expect_every_plan_right(
      {make_case(Family::bf16, kShape), make_case(Family::f16, kShape, {with_beta})}, {large_sums});
}

// Padding with zeros must not turn an infinity into NaN, nor carry a NaN to other elements.
TEST_P(Numerics, InfinityAndNanSpreadAsInIeeeArithmetic) {
  expect_right(vary(families({{65, 33, 17}, kDeep}), {with_beta, both(packed, with_c_apart)}),
               special_values());
}

TEST_P(Numerics, F16HasSubnormalsAndOverflows) {
  constexpr Shape kShape{64, 64, 64};
  const Cases cases{make_case(Family::f16, kShape), make_case(Family::f16_to_f32, kShape)};
  expect_right(cases, {constants(0x1p-14, 0x1p-14), constants(32, 32), constants(-32, 32)});

  const std::vector<Values> subnormal_inputs{constants(1, 0x1p-15), constants(0x1p-24, 3)};
  if (!departs(WAVEMM_FLUSHES_SUBNORMALS)) return expect_right(cases, subnormal_inputs);
  for (const Case& spec : cases) {
    Trial zeros = make_trial(spec);
    Trial lender = make_trial(spec);
    zeros.load(constants(0, 0));
    zeros.problem.a = lender.problem.a;
    zeros.problem.b = lender.problem.b;
    for (const Values& values : subnormal_inputs) {
      lender.load(values);
      EXPECT_TRUE(zeros.passes());
    }
  }
}

TEST_P(Numerics, Bf16HasTheRangeOfF32) {
  constexpr Shape kShape{64, 64, 64};
  expect_right({make_case(Family::bf16, kShape), make_case(Family::bf16_to_f32, kShape)},
               {constants(0x1p60, 0x1p60), constants(0x1p-60, 0x1p-60)});
}

TEST_P(Numerics, Bf16HasSubnormalsUnlessTheDeviceSaysSo) {
  if (departs(WAVEMM_FLUSHES_SUBNORMALS | WAVEMM_FLUSHES_BF16_SUBNORMALS)) GTEST_SKIP();
  expect_right({make_case(Family::bf16_to_f32, {64, 64, 64})}, {constants(0x1p-130, 0x1p20)});
}

TEST_P(Numerics, TheIdentityKeepsEveryBit) {
  expect_every_plan_right(wide_types({131, 131, 131}), {extremes_times_identity()});
}

TEST_P(Numerics, F32IsAccurateAtEveryScale) {
  expect_right(wide_types({121, 121, 121}), at_every_scale());
}

using FloatingPointFlags = OnBackend;
WAVEMM_INSTANTIATE(FloatingPointFlags, kCpu);

// The first load leaves infinities in any buffer that the library keeps, for padding to find.
TEST_P(FloatingPointFlags, FiniteInputsOfOddSizesRaiseNone) {
  const Cases cases =
      joined(families({{1, 1, 1}, {3, 5, 7}, {1, 67, 35}, {35, 1, 67}, {37, 53, 29}, kOdd}),
             other_families({{3, 5, 7}, {37, 53, 29}}));
  for (Trial& trial : make_trials(vary(cases, {as_is, both(packed, with_c_apart), transposed}))) {
    for (const PlanInfo& plan : trial.plans()) {
      trial.use_plan(plan.text);
      trial.load(constants(kInfinity, kInfinity));
      trial.run();
      trial.load(kRandom);
      std::feclearexcept(FE_ALL_EXCEPT);
      trial.run();
      EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO), 0) << plan.text;
      EXPECT_TRUE(trial.is_right());
    }
  }
}

}  // namespace
}  // namespace wavemm::conformance
