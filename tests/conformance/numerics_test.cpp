// Wide sums, single rounding, special values and the floating-point environment.
#include <cfenv>
#include <cmath>
#include <limits>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using harness::Distribution;
using harness::Product;

using Numerics = OnBackend;
WAVEMM_INSTANTIATE(Numerics, kEverywhere);

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Small integers, changed in a way that leaves every sum exact.
Values exactly(const std::function<void(const Product&)>& edit) {
  return {Distribution::small_integers, true, edit};
}

Values constants(double a, double b) {
  return exactly([=](const Product& p) {
    assign(p.a, a);
    assign(p.b, b);
  });
}

void scale(const harness::Matrix& matrix,
           const std::function<int(std::int64_t row, std::int64_t col)>& exponent_at) {
  assign(matrix, [&](auto row, auto col) {
    return std::ldexp(matrix.get(row, col), exponent_at(row, col));
  });
}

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
  const Values one_nan_in_a = exactly([](const Product& p) { p.a.set(5, p.a.cols - 1, 0, kNan); });
  const Values one_nan_in_c = exactly([](const Product& p) { p.c.set(0, 7, 0, kNan); });
  // It meets zeros, and both signs.
  const Values one_infinity_in_b =
      exactly([](const Product& p) { p.b.set(0, p.b.cols - 1, 0, -kInfinity); });
  expect_right(vary(families({{65, 33, 17}, kDeep}), {with_beta, both(packed, with_c_apart)}),
               {constants(kInfinity, kInfinity), one_nan_in_a, one_nan_in_c, one_infinity_in_b});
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

TEST_P(Numerics, TheIdentityKeepsEveryBit) {
  const auto times_identity = [](const Product& p) {
    const bool f32 = p.a.type == Type::f32;
    const double largest =
        f32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
    const double least = smallest_step(p.a.type);
    p.a.set(0, 0, 0, largest);
    p.a.set(1, 1, 0, -largest * (1 - 0x1p-20));
    p.a.set(2, 2, 0, least);
    p.a.set(3, 3, 0, least * 12345);
    assign(p.b, [](auto row, auto col) { return row == col ? 1 : 0; });
  };
  expect_every_plan_right(wide_types({131, 131, 131}),
                          {{Distribution::normal, true, times_identity}});
}

TEST_P(Numerics, F32IsAccurateAtEveryScale) {
  const auto scaled = [](const std::function<int(std::int64_t, std::int64_t)>& a_exponent,
                         const std::function<int(std::int64_t, std::int64_t)>& b_exponent) {
    return Values{Distribution::normal, false, [=](const Product& p) {
                    scale(p.a, a_exponent);
                    scale(p.b, b_exponent);
                  }};
  };
  const auto by = [](int exponent) { return [=](auto, auto) { return exponent; }; };
  const auto by_row = [](std::int64_t row, auto) { return static_cast<int>(row) - 60; };
  const auto by_col = [](auto, std::int64_t col) { return static_cast<int>(col) - 60; };
  const auto against_row = [=](auto row, auto col) { return -by_row(row, col); };
  const Values subnormal_sums = exactly([=](const Product& p) {
    scale(p.a, by(-74));
    scale(p.b, by(-74));
  });
  expect_right(wide_types({121, 121, 121}),
               {scaled(by_row, by(0)), scaled(by_col, by(0)), scaled(by_col, against_row),
                scaled(by(124), by(-4)), scaled(by(-130), by(100)), subnormal_sums});
}

using FloatingPointFlags = OnBackend;
WAVEMM_INSTANTIATE(FloatingPointFlags, kCpu);

// The first load leaves infinities in any buffer that the library keeps, for padding to find.
TEST_P(FloatingPointFlags, FiniteInputsOfOddSizesRaiseNone) {
  const Cases cases =
      families({{1, 1, 1}, {3, 5, 7}, {1, 67, 35}, {35, 1, 67}, {37, 53, 29}, kOdd});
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
