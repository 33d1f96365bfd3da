#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "gpu/planner.hpp"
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

/// Each step of each patch is in one job, and parts() lists a cut patch's jobs in the order of k.
void expect_jobs_to_cover(const Tiling& tiling) {
  const kernels::Schedule schedule = tiling.schedule();
  std::vector<u32> steps_done(tiling.patches);
  const u32 blocks = std::min(schedule.jobs - schedule.streams, 701U);
  for (u32 block = 0; block < blocks; ++block) {
    for (u32 index = block; index < schedule.jobs; index = schedule.after(index, blocks)) {
      const kernels::Job job = schedule.any_job(index);
      ASSERT_EQ(job.partial, index >= schedule.whole);
      if (job.steps > 0) steps_done.at(job.patch) += job.steps;
    }
  }
  ASSERT_EQ(std::ranges::count(steps_done, tiling.steps), tiling.patches);

  for (u32 cut = 0; cut < tiling.cut(); ++cut) {
    const kernels::Parts parts = schedule.parts(cut);
    u32 next_step = 0;
    for (u32 part = 0; part < parts.count; ++part) {
      ASSERT_LT(parts.job(part), schedule.jobs);
      const kernels::Job job = schedule.any_job(parts.job(part));
      ASSERT_TRUE(job.patch == schedule.whole + cut && job.first_step == next_step &&
                  job.steps > 0);
      next_step += job.steps;
    }
    ASSERT_EQ(next_step, tiling.steps);
  }
}

TEST(Schedule, ServesStreamKSplitKAndChiplets) {
  std::mt19937 random(4);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  const std::array devices{kA100, Facts::typical(Target::parse("gfx942"))};
  for (int trial = 0; trial < 600; ++trial) {
    const Problem problem =
        packed_problem(up_to(2000), up_to(2000), up_to(3000), {}, WAVEMM_F16, up_to(3));
    Plan plan = parse_plan(
        "kernel=tiled tile_m=64 tile_n=64 tile_k=64 stages=2 waves_m=2 waves_n=2 band=5 split_k=1");
    (trial % 3 == 0 ? plan.split_k : plan.stream_k) = up_to(trial % 5 == 0 ? 4 : 700);
    SCOPED_TRACE(to_string(problem) + " " + to_string(plan));
    ASSERT_NO_FATAL_FAILURE(expect_jobs_to_cover({devices[trial % 2], problem, plan}));
  }
}

TEST(Schedule, GivesEachChipletNeighbouringPatches) {
  const Facts facts = Facts::typical(Target::parse("gfx942"));
  const Problem problem = packed_problem(8192, 8192, 64);
  const kernels::Schedule schedule =
      Tiling(facts, problem, ranked_plans(facts, problem)[0]).schedule();
  for (const u32 index : {0U, 3U, 77U}) {
    EXPECT_EQ(schedule.any_job(index + facts.target.chiplets).patch,
              schedule.any_job(index).patch + 1);
  }
}

}  // namespace
}  // namespace wavemm::gpu
