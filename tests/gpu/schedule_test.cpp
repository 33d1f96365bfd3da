#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "gpu/tiling.hpp"
#include "problems.hpp"

namespace wavemm::gpu {
namespace {

using kernels::u32;

TEST(Divisor, AgreesWithDivisionUpTo31Bits) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const u32 value = std::max<u32>(random() >> (1 + trial % 31), 1);
    const u32 top = 0x7fffffff;
    for (const u32 dividend :
         {0U, value - 1, value, top / value * value - 1, top, static_cast<u32>(random() >> 1)}) {
      const auto [quotient, remainder] = kernels::Divisor::of(value).divide(dividend);
      ASSERT_EQ(quotient, dividend / value) << dividend << " / " << value;
      ASSERT_EQ(remainder, dividend % value);
    }
  }
}

TEST(Schedule, CoversEachStepOfEachPatchOnce) {
  std::mt19937 random(2);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int trial = 0; trial < 300; ++trial) {
    const Problem problem =
        packed_problem(up_to(3000), up_to(3000), up_to(900), {}, WAVEMM_F16, up_to(3));
    const Plan plan{.kernel = Kernel::hopper,
                    .tile_m = 128,
                    .tile_n = 64,
                    .tile_k = 64,
                    .cluster_m = up_to(2),
                    .cluster_n = up_to(2),
                    .band = up_to(12),
                    .split_k = up_to(20)};
    SCOPED_TRACE(to_string(problem) + " " + to_string(plan));
    const Tiling tiling(kH100, problem, plan);
    const kernels::Schedule schedule = tiling.schedule();
    std::vector<int> visits(tiling.patches * tiling.steps);
    for (u32 index = 0; index < schedule.jobs; ++index) {
      const kernels::Job job = schedule.job(index);
      const auto [batch, m, n] = schedule.patch(job.patch);
      ASSERT_TRUE(m < tiling.patches_m && n < tiling.patches_n && job.steps > 0);
      ASSERT_EQ(job.partial, job.steps < tiling.steps);
      const std::int64_t patch = (batch * tiling.patches_m + m) * tiling.patches_n + n;
      for (u32 step = 0; step < job.steps; ++step) {
        ++visits.at(patch * tiling.steps + job.first_step + step);
      }
    }
    ASSERT_EQ(std::ranges::count(visits, 1), std::ssize(visits));
  }
}

}  // namespace
}  // namespace wavemm::gpu
