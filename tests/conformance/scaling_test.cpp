// alpha, beta and C, and problems with nothing to multiply.
#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using Scaling = OnBackend;
WAVEMM_INSTANTIATE(Scaling, kEverywhere | kOpenclOnHostMemory);

constexpr Shape kSmall{65, 33, 17};

TEST_P(Scaling, AlphaAndBetaOfOneAndOthers) {
  const Cases cases = vary(families({kOdd}), {as_is, c_apart});
  expect_right(vary(cases, {scaled(1, 1), scaled(-2, 0), scaled(1, -0.25), scaled(0.5, 1)}));
}

// Either factor, rounded to a narrower type than the sum's, would leave the tolerance.
TEST_P(Scaling, AlphaAndBetaKeepTheirPrecision) {
  expect_right(vary(families({kSmall}), {scaled(1.0 / 3, -0.7), scaled(1e-3, 1e3)}), {kRandom});
}

TEST_P(Scaling, CLiesAnyhow) {
  const Cases cases = vary(families({kOdd, kDeep}), {with_c_apart});
  expect_right(vary(cases, {
                               [](Case& c) { c.c.order = other(c.d.order); },
                               [](Case& c) { c.c.line_gap = 24; },
                               [](Case& c) { c.c.row_sign = 0; },
                               [](Case& c) { c.c.col_sign = 0; },
                               both(transposed, [](Case& c) { c.c.order = other(c.d.order); }),
                           }));
}

TEST_P(Scaling, BetaZeroNeverReadsC) {
  expect_right(vary(families({kSmall, kDeep}), {as_is, c_apart, scaled(2, -0.0)}),
               both_ways_after([](const harness::Product& p) { assign(p.c, kNan); }));
}

TEST_P(Scaling, BetaZeroNeedsNoC) {
  for (Trial& trial : make_trials(families({kSmall}))) {
    trial.load(kIntegers);
    trial.problem.c = {};
    EXPECT_TRUE(trial.passes());
  }
}

TEST_P(Scaling, AlphaZeroNeverReadsAOrB) {
  const Cases cases = vary(families({kSmall}), {as_is, c_apart});
  expect_right(vary(cases, {scaled(0, 0.5), scaled(0, 1), scaled(0, 0)}),
               both_ways_after([](const harness::Product& p) {
                 assign(p.a, kNan);
                 assign(p.b, kNan);
               }));
}

TEST_P(Scaling, AlphaZeroNeedsNoAOrB) {
  for (Trial& trial : make_trials(vary(families({kSmall}), {scaled(0, 0.5)}))) {
    trial.load(kIntegers);
    trial.problem.a.data = trial.problem.b.data = nullptr;
    EXPECT_TRUE(trial.passes());
  }
}

TEST_P(Scaling, KOfZeroLeavesBetaTimesC) {
  const Cases cases = families({{65, 33, 0}, {139, 267, 0, 3}});
  expect_every_plan_right(vary(cases, {as_is, with_beta, with_c_apart, scaled(kNan, 2)}),
                          {kIntegers});
}

TEST_P(Scaling, AnEmptyDIsASuccessThatWritesNothing) {
  for (Trial& trial : make_trials(families({{0, 33, 17}, {65, 0, 17}, {65, 33, 17, 0}}))) {
    trial.load(kIntegers);
    EXPECT_TRUE(trial.passes());
    EXPECT_TRUE(trial.plans().empty());
    trial.problem.a.data = trial.problem.b.data = trial.problem.d.data = nullptr;
    EXPECT_TRUE(trial.passes());
  }
}

}  // namespace
}  // namespace wavemm::conformance
