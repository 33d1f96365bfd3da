#include "gpu/planner.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>
#include <wavemm/wavemm.hpp>

#include "gpu/program.hpp"
#include "problems.hpp"

namespace wavemm::gpu {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Orders orders_of(unsigned bits) { return {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0}; }

TEST(Planner, OffersOnlyValidPlansAndOneWithoutScratch) {
  std::mt19937 random(3);
  const auto size = [&] {
    return std::llround(std::exp2(std::uniform_real_distribution(0., 16.)(random)));
  };
  for (unsigned trial = 0; trial < 400; ++trial) {
    const Facts& facts = trial % 5 == 0 ? kA100 : kH100;
    const Problem problem = packed_problem(size(), size(), size(), orders_of(trial),
                                           trial % 7 == 0 ? WAVEMM_F32 : WAVEMM_F16, 1 + trial % 3);
    SCOPED_TRACE(to_string(problem));
    bool one_without_scratch = false;
    for (const Plan& plan : ranked_plans(facts, problem)) {
      EXPECT_NO_THROW(check_plan(facts, problem, parse_plan(to_string(plan)))) << to_string(plan);
      one_without_scratch |= Program(facts, problem, plan).workspace_bytes() == 0;
    }
    EXPECT_TRUE(one_without_scratch);
  }
}

TEST(Planner, TakesTheMatrixUnitsWhereThereAreAny) {
  for (const std::int64_t size : {512, 1023, 4096}) {
    const Problem half = packed_problem(size, size, size);
    EXPECT_EQ(ranked_plans(kH100, half)[0].kernel, Kernel::hopper);
    EXPECT_EQ(ranked_plans(kA100, half)[0].kernel, Kernel::tiled);
  }
}

TEST(Planner, CutsDeepProductsAlongK) {
  EXPECT_GT(ranked_plans(kH100, packed_problem(96, 96, 1 << 19))[0].split_k, 16);
}

TEST(Planner, ASweepOfNNeedsAtMostTwelveKernels) {
  for (unsigned bits = 0; bits < 8; ++bits) {
    for (const auto& [m, k] : {std::pair{4096, 4096}, {768, 3072}, {50257, 768}}) {
      std::set<KernelSpec> kernels;
      for (int n = 1; n <= 4096; ++n) {
        const Problem problem = packed_problem(m, n, k, orders_of(bits));
        const Program program(kH100, problem, ranked_plans(kH100, problem)[0]);
        for (const KernelSpec& kernel : program.kernels()) kernels.insert(kernel);
      }
      EXPECT_LE(kernels.size(), 12) << "m=" << m << " k=" << k << " orders=" << bits;
    }
  }
}

TEST(Planner, RefusesPlansThatWouldGoWrong) {
  const Problem problem = packed_problem(1000, 1000, 1000);
  const Plan good = parse_plan(
      "kernel=hopper tile_m=128 tile_n=256 tile_k=64 stages=4 cluster_m=2 cluster_n=1 band=8 "
      "split_k=1");
  check_plan(kH100, problem, good);
  const auto expect_refusal = [&](int Plan::* field, int value, const char* message) {
    Plan plan = good;
    plan.*field = value;
    EXPECT_THAT([&] { check_plan(kH100, problem, plan); },
                ThrowsMessage<Error>(HasSubstr(message)));
  };
  expect_refusal(&Plan::tile_n, 200, "no 128x200 tile");
  expect_refusal(&Plan::tile_k, 32, "tile_k=64");
  expect_refusal(&Plan::stages, 1, "stages must be 2 to 4");
  expect_refusal(&Plan::stages, 5, "stages must be 2 to 4");
  expect_refusal(&Plan::cluster_m, 3, "no 3x1 cluster");
  expect_refusal(&Plan::band, 0, "band");
  expect_refusal(&Plan::split_k, 1 << 20, "split_k");
  expect_refusal(&Plan::threads, 4, "does not suit");
  EXPECT_THAT([&] { check_plan(kA100, problem, good); }, ThrowsMessage<Error>(HasSubstr("sm_90")));
  EXPECT_THAT([&] { check_plan(kH100, packed_problem(64, 64, 64, {}, WAVEMM_F32), good); },
              ThrowsMessage<Error>(HasSubstr("not f16 or bf16")));
}

TEST(Planner, RefusesMoreTilesThanItCanCount) {
  EXPECT_THAT([] { ranked_plans(kH100, packed_problem(1, 1, 1, {}, WAVEMM_F16, 1LL << 32)); },
              ThrowsMessage<Error>(HasSubstr("at most 2^31 tiles")));
}

}  // namespace
}  // namespace wavemm::gpu
