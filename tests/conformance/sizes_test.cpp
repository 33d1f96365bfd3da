// Extents and offsets past what a launch grid, or 32 bits, can hold.
#include <unistd.h>

#include <algorithm>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using Sizes = OnBackend;
WAVEMM_INSTANTIATE(Sizes, kHardware | kOpencl);

TEST_P(Sizes, MoreThan65535Batches) {
  expect_right(vary(families({{2, 3, 4, 65537}}), {both(packed, with_beta)}), {kIntegers});
}

class SlowSizes : public OnBackend {
 protected:
  /// No case holds more on the device. The host needs as much again, and on the CPU both.
  static constexpr std::size_t kMostBytes = std::size_t{5} << 30;

  void SetUp() override {
    OnBackend::SetUp();
    if (IsSkipped()) return;
    const std::size_t host_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    if (device->info().memory_bytes < 2 * kMostBytes || host_bytes < 4 * kMostBytes) {
      GTEST_SKIP() << "needs 10 GiB on the device and 20 GiB on the host";
    }
  }
};
WAVEMM_INSTANTIATE(SlowSizes, kHardware);

void check_every_element(Case& c) { c.reference_budget = 0x1p36; }

TEST_P(SlowSizes, NineMillionColumns) {
  const Case wide = make_case(Family::f32, {4, 9530399, 4}, {packed, check_every_element});
  expect_right({wide});
  expect_right(vary({wide}, {[](Case& c) { std::swap(c.shape.m, c.shape.n); }}), {kIntegers});
  expect_right({make_case(Family::bf16, wide.shape, {packed, check_every_element})}, {kIntegers});
}

TEST_P(SlowSizes, ABatchOf65536) {
  constexpr Shape kShape{16, 16, 8, 65536};
  expect_right({make_case(Family::bf16, kShape, {check_every_element}),
                make_case(Family::f32, kShape, {check_every_element})});
}

TEST_P(SlowSizes, ManyRowsWithASplitK) {
  Trial trial = make_trial(make_case(Family::bf16, {65537, 64, 7168}, {check_every_element}));
  trial.use_plan_with_scratch();
  for (const Values& values : kBothWays) {
    trial.load(values);
    EXPECT_TRUE(trial.passes());
  }
}

TEST_P(SlowSizes, AWideDeepProductIsRoundedOnceByEveryPlan) {
  expect_every_plan_right({make_case(Family::bf16, {64, 4096, 14336}, {check_every_element})});
}

TEST_P(SlowSizes, DIsPast2GiB) {
  expect_right({make_case(Family::bf16, {32776, 33000, 64})}, {kIntegers});
}

TEST_P(SlowSizes, DHasTwoToThe31Elements) {
  expect_right({make_case(Family::f16, {65536, 32768, 1})}, {kIntegers});
}

using SlowOffsets = SlowSizes;
WAVEMM_INSTANTIATE_ON(SlowOffsets, quick_places(kHardware), simulated_places({"gfx942", "sm_90"}));

// The last line, or the last matrix, of one operand begins 2^31 elements and 4 GiB from the first.
TEST_P(SlowOffsets, Past32Bits) {
  constexpr std::int64_t kFar = std::int64_t{1} << 31;
  const Case batched = make_case(Family::f16, {33, 40, 33, 2}, {with_c_apart});
  const Case single = make_case(Family::f16, {33, 40, 33}, {with_c_apart});
  for (const auto operand : {&Case::a, &Case::b, &Case::c, &Case::d}) {
    Case far_lines = single;
    (far_lines.*operand).line_gap = kFar / 32;
    expect_right({far_lines}, {kIntegers});
    Case far_batches = batched;
    (far_batches.*operand).batch_gap = kFar + 1;
    expect_right({far_batches}, {kIntegers});
  }
}

/// Operands whose packed copies would pass the bound on scratch memory.
using SlowScratch = SlowSizes;
WAVEMM_INSTANTIATE(SlowScratch, kCards);

TEST_P(SlowScratch, StaysWithinItsBound) {
  static constexpr std::size_t kBound = std::size_t{9} << 27;  // 1 GiB of panels, and partial sums.
  const auto default_and_hungriest = [](const Trial& trial) -> std::vector<std::string> {
    const PlanInfo hungriest = std::ranges::max(trial.plans(), {}, &PlanInfo::workspace_bytes);
    EXPECT_LE(hungriest.workspace_bytes, kBound) << hungriest.text;
    return {"", hungriest.text};
  };
  // With C as D, a panel that is done twice shows as plainly as one that is left out.
  for (const Case& spec :
       {make_case(Family::bf16, {70001, 130, 9001}, {unaligned, with_beta}),
        make_case(Family::mixed_fp8, {130, 70001, 18001}, {with_beta}),
        make_case(Family::bf16, {130, 130, 2200001}, {unaligned, with_beta}),
        make_case(Family::bf16, {267, 139, 523, 4001}, {unaligned, with_beta}),
        make_case(Family::f32, {30001, 520, 9001}, {with_math(WAVEMM_MATH_SPLIT), with_beta})}) {
    expect_plans_right({spec}, default_and_hungriest, {kIntegers});
  }
}

}  // namespace
}  // namespace wavemm::conformance
