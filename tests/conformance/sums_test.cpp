// Sums in 16 bits, which only the caller's sum_type permits.
#include <algorithm>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using harness::Distribution;
using harness::Product;

void narrow_sums(Case& c) { c.narrow_sums = true; }

Cases sixteen_bit_families(const Shape& shape) {
  Cases cases = families({shape});
  std::erase_if(cases, [](const Case& c) { return facts(c.input).bytes != 2; });
  return cases;
}

/// Each row of A keeps the signs of one element in eight. With k up to 680, no sum passes 256, so
/// bf16 holds them all.
const Values kSmallSums{Distribution::small_integers, true, [](const Product& p) {
                          for (std::int64_t batch = 0; batch < p.a.batches; ++batch) {
                            const harness::Matrix a = p.a.placed_at(p.a.at(0, 0, batch));
                            assign(a, [&](auto row, auto col) {
                              return (row + col) % 8 == 0 ? std::clamp(a.get(row, col), -1.0, 1.0)
                                                          : 0;
                            });
                          }
                        }};

/// 4096, and then a 1 in each 16 of k, which a 16-bit sum is too coarse to take.
const Values kLargeThenSmall{
    Distribution::small_integers, true, [](const Product& p) {
      assign(p.a, 1);
      assign(p.b, [](auto row, auto) { return row == 0 ? 4096 : row % 16 == 0 ? 1 : 0; });
    }};

using NarrowSums = OnBackend;
WAVEMM_INSTANTIATE_ON(NarrowSums, quick_places(kHardware | kOpencl), slow_places(kSimulators));

TEST_P(NarrowSums, AreExactOnSmallIntegers) {
  expect_every_plan_right(
      vary(sixteen_bit_families({139, 75, 523, 2}), {both(narrow_sums, with_beta)}), {kSmallSums});
}

TEST_P(NarrowSums, AreWithinTheirOwnTolerance) {
  expect_right(vary(sixteen_bit_families(kOdd), {narrow_sums, both(narrow_sums, unaligned)}),
               {kRandom});
}

/// Whether the plan's instruction can keep its sums in the type of its inputs.
bool can_narrow(const std::string& arch, const std::string& plan, Type input) {
  if (!plan.starts_with("kernel=tiled") || plan.find("fma=1") != std::string::npos) return false;
  return arch.starts_with("gfx11") || arch.starts_with("gfx12") ||
         (arch.starts_with("sm_") && input == Type::f16);
}

TEST_P(NarrowSums, AreTakenWhereTheInstructionHasThemAndNeverUnasked) {
  for (const Family family : {Family::f16_to_f32, Family::bf16_to_f32}) {
    const Case spec = make_case(family, {24, 40, 1024});
    // It is judged as wide sums are, whatever sum_type says.
    std::deque<Trial> trials = make_trials({spec});
    Trial& trial = trials.front();
    trial.load(kLargeThenSmall);
    for (const PlanInfo& plan : trial.plans()) {
      if (plan.workspace_bytes > 0) continue;
      SCOPED_TRACE(plan.text);
      trial.use_plan(plan.text);
      for (const wavemm_type wide : {0, wavemm_type{WAVEMM_F32}}) {
        trial.problem.sum_type = wide;
        EXPECT_TRUE(trial.passes());
        trial.problem.sum_type = trial.problem.a.type;
        trial.run();
        EXPECT_NE(bool{trial.is_right()}, can_narrow(device->info().arch, plan.text, spec.input));
      }
    }
  }
}

}  // namespace
}  // namespace wavemm::conformance
