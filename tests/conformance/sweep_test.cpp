// Seeded random problems, for the combinations that no other test thought of.
#include "tests/conformance/dice.hpp"
#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

void disturb(Layout& layout, bool is_input, Dice& dice) {
  if (dice.one_in(4)) layout.ld_multiple = 1;
  if (dice.one_in(4)) layout.line_gap = dice.pick({1, 4, 8, 72});
  if (dice.one_in(6)) layout.batch_gap = dice.pick({1, 8, 4096});
  if (dice.one_in(6)) layout.offset = dice.pick({1, 2, 4, 8});
  if (dice.one_in(16)) layout.step = 2;
  for (int* sign : {&layout.row_sign, &layout.col_sign, &layout.batch_sign}) {
    if (dice.one_in(20)) *sign = is_input ? dice.pick({-1, 0}) : -1;
  }
  layout.shared = is_input && dice.one_in(6);
}

Cases random_cases(std::uint64_t seed, int count, std::int64_t largest) {
  Dice dice(seed);
  Cases cases;
  for (int i = 0; i < count; ++i) {
    const Cases choices = families({{dice.extent(largest), dice.extent(largest),
                                     dice.extent(4 * largest), dice.pick({1, 1, 2, 5})}});
    Case c = choices[dice.below(std::ssize(choices))];
    c.alpha = dice.pick({1.0, 1.0, -0.5, 3.0});
    c.beta = dice.pick({0.0, 0.0, 1.0, -2.0});
    c.c_is_d = dice.one_in(2);
    c.c.order = dice.pick({Order::row_major, Order::col_major});
    for (Layout* layout : c.layouts()) disturb(*layout, layout != &c.d, dice);
    if (dice.one_in(2)) transposed(c);
    c.reference_budget = 0x1p27;
    cases.push_back(c);
  }
  return cases;
}

using Sweep = OnBackend;
WAVEMM_INSTANTIATE(Sweep, kEverywhere | kOpenclOnHostMemory);

TEST_P(Sweep, RandomProblems) { expect_right(random_cases(1, 300, 400)); }

using SlowSweep = OnBackend;
WAVEMM_INSTANTIATE(SlowSweep, kHardware);

TEST_P(SlowSweep, RandomProblemsWithEveryPlan) {
  for (std::uint64_t seed = 2; seed < 7 && !HasFailure(); ++seed) {
    expect_every_plan_right(random_cases(seed, 50, 1500));
  }
}

}  // namespace
}  // namespace wavemm::conformance
