#include "gpu/planner.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>
#include <wavemm/wavemm.hpp>

#include "gpu/program.hpp"
#include "gpu/tiled_plans.hpp"
#include "problems.hpp"

namespace wavemm::gpu {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Planner, OffersOnlyValidPlansAndOneWithoutScratch) {
  std::mt19937 random(3);
  const auto size = [&] {
    return std::llround(std::exp2(std::uniform_real_distribution(0., 16.)(random)));
  };
  const std::vector<std::string> arches = every_arch();
  for (unsigned trial = 0; trial < 1500; ++trial) {
    const Facts facts =
        trial % 3 == 0 ? kH100 : Facts::typical(Target::parse(arches[random() % arches.size()]));
    const wavemm_type type = kInputTypes[random() % kInputTypes.size()];
    const Problem problem = packed_problem(size(), size(), size(), orders_of(trial), type,
                                           1 + trial % 5 / 2, static_cast<int>(random() % 5));
    SCOPED_TRACE(facts.target.name() + " " + to_string(problem));
    bool one_without_scratch = false;
    for (const Plan& plan : ranked_plans(facts, problem)) {
      EXPECT_NO_THROW(check_plan(facts, problem, parse_plan(to_string(plan)))) << to_string(plan);
      const std::size_t bytes = Program(facts, problem, plan).workspace_bytes();
      EXPECT_LE(bytes, kMaxPackedBytes + (128 << 20)) << to_string(plan);
      one_without_scratch |= bytes == 0;
    }
    EXPECT_TRUE(one_without_scratch);
  }
}

TEST(Planner, TakesTheMatrixUnitsWhereThereAreAny) {
  for (const std::int64_t size : {512, 1023, 4096}) {
    const Problem half = packed_problem(size, size, size);
    EXPECT_EQ(ranked_plans(kH100, half)[0].kernel, Kernel::hopper);
    for (const std::string& arch : Target::known()) {
      const Plan plan = ranked_plans(Facts::typical(Target::parse(arch)), half)[0];
      EXPECT_EQ(plan.fma, 0) << arch;
      EXPECT_EQ(plan.kernel, arch == "sm_90" ? Kernel::hopper : Kernel::tiled) << arch;
    }
  }
}

TEST(Planner, KeepsOffAMatrixUnitThatIsUnknownOrFailedItsCheck) {
  const Problem problem = packed_problem(1024, 1024, 1024);
  Facts failed = Facts::typical(Target::parse("gfx1100"));
  const Plan on_the_unit = ranked_plans(failed, problem)[0];
  failed.trusts_matrix_unit = false;
  for (const Facts& facts : {failed, Facts::typical(Target::parse("gfx1030"))}) {
    for (const Plan& plan : ranked_plans(facts, problem)) EXPECT_EQ(plan.fma, 1);
    EXPECT_THAT([&] { check_plan(facts, problem, on_the_unit); },
                ThrowsMessage<Error>(HasSubstr("fma=1")));
  }
}

TEST(Planner, NarrowsSumsOnlyOnRequestAndWhereTheUnitCan) {
  const auto sum_on = [](const char* arch, wavemm_type type, bool requested) {
    const Facts facts = Facts::typical(Target::parse(arch));
    Problem problem = packed_problem(4096, 4096, 4096, {}, type);
    problem.narrow_sums = requested;
    return Program(facts, problem, ranked_plans(facts, problem)[0]).kernels()[0].sum;
  };
  EXPECT_EQ(sum_on("gfx1100", WAVEMM_F16, false), Type::f32);
  EXPECT_EQ(sum_on("gfx1100", WAVEMM_F16, true), Type::f16);
  EXPECT_EQ(sum_on("gfx1201", WAVEMM_BF16, true), Type::bf16);
  EXPECT_EQ(sum_on("sm_89", WAVEMM_F16, true), Type::f16);
  EXPECT_EQ(sum_on("sm_89", WAVEMM_BF16, true), Type::f32);
  EXPECT_EQ(sum_on("gfx942", WAVEMM_F16, true), Type::f32);
}

TEST(Planner, MultipliesTheTypesThatAreAskedForAndThatTheUnitHas) {
  const auto multiplied = [](const char* arch, wavemm_type type, wavemm_math math = 0) {
    const Facts facts = Facts::typical(Target::parse(arch));
    const Problem problem = packed_problem(4096, 4096, 4096, {}, type, 1, math);
    const KernelSpec kernel = Program(facts, problem, ranked_plans(facts, problem)[0]).kernels()[0];
    return fmt::format("{}{}{}", name_of(kernel.input), kernel.fma ? " fma" : "",
                       kernel.promotes ? " promoted" : "");
  };
  EXPECT_EQ(multiplied("sm_90", WAVEMM_F32), "bf16 promoted");
  EXPECT_EQ(multiplied("sm_90", WAVEMM_C32), "bf16 promoted");
  EXPECT_EQ(multiplied("sm_90", WAVEMM_F32, WAVEMM_MATH_PLAIN), "f32 fma");
  EXPECT_EQ(multiplied("sm_90", WAVEMM_F32, WAVEMM_MATH_TF32), "tf32");
  EXPECT_EQ(multiplied("sm_80", WAVEMM_F32), "f32 fma");
  EXPECT_EQ(multiplied("sm_80", WAVEMM_F32, WAVEMM_MATH_SPLIT), "bf16");
  EXPECT_EQ(multiplied("gfx942", WAVEMM_F32, WAVEMM_MATH_TF32), "tf32");
  EXPECT_EQ(multiplied("gfx1100", WAVEMM_F32, WAVEMM_MATH_TF32), "f32 fma");
  EXPECT_EQ(multiplied("sm_90", WAVEMM_E4M3), "e4m3 promoted");
  EXPECT_EQ(multiplied("sm_90", WAVEMM_E4M3, WAVEMM_MATH_FAST_SUMS), "e4m3");
  EXPECT_EQ(multiplied("sm_89", WAVEMM_E4M3), "f16");
  EXPECT_EQ(multiplied("sm_89", WAVEMM_E4M3, WAVEMM_MATH_FAST_SUMS), "e4m3");
  EXPECT_EQ(multiplied("gfx1201", WAVEMM_E5M2), "e5m2");
  EXPECT_EQ(multiplied("gfx942", WAVEMM_E5M2), "f16");
  EXPECT_EQ(multiplied("gfx942", WAVEMM_I4), "i8");
}

TEST(Panels, CoverEachElementOnceWithinTheBound) {
  for (const Problem& whole :
       {packed_problem(70001, 30001, 9001), packed_problem(999, 999, 999, {}, WAVEMM_BF16, 1001),
        packed_problem(40001, 515, 50001, {}, WAVEMM_I4, 3)}) {
    const Plan plan = ranked_plans(kH100, whole)[0];
    const Panels panels(kH100.target, whole, plan);
    ASSERT_GT(panels.count(), 1);
    const auto place_in = [](const Operand& part, const Operand& all) {
      return (static_cast<char*>(part.data) - static_cast<char*>(all.data)) * 8 /
                 bits_of(all.type) +
             part.offset;
    };
    std::int64_t elements = 0;
    std::set<std::int64_t> corners;
    for (std::int64_t i = 0; i < panels.count(); ++i) {
      const Problem panel = panels.at(i);
      EXPECT_LE(Recipe(kH100.target, panel, plan).packed_bytes(), kMaxPackedBytes);
      const std::int64_t first = place_in(panel.d, whole.d);
      const std::int64_t batch = first / whole.n / whole.m, row = first / whole.n % whole.m,
                         col = first % whole.n;
      EXPECT_EQ(place_in(panel.a, whole.a), (batch * whole.m + row) * whole.k);
      EXPECT_EQ(place_in(panel.b, whole.b), batch * whole.k * whole.n + col);
      EXPECT_TRUE(row + panel.m <= whole.m && col + panel.n <= whole.n &&
                  batch + panel.batches <= whole.batches);
      EXPECT_TRUE(corners.insert(first).second);
      elements += panel.m * panel.n * panel.batches;
    }
    EXPECT_EQ(elements, whole.m * whole.n * whole.batches);
  }
}

TEST(Planner, GathersWhereATileWouldOutrunItsOffsets) {
  Problem problem = packed_problem(256, 256, 64, {.b_row_major = false});
  const Plan wide = tiled_plans(kA100, problem)[0];
  EXPECT_EQ(wide.gather, 0);
  problem.a.row_stride = std::int64_t{1} << 26;
  for (const Plan& plan : tiled_plans(kA100, problem)) EXPECT_EQ(plan.gather, 1);
  EXPECT_THAT([&] { check_plan(kA100, problem, wide); },
              ThrowsMessage<Error>(HasSubstr("spans 4 GiB")));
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
  EXPECT_THAT([&] { check_plan(kH100, packed_problem(64, 64, 64, {}, WAVEMM_F64), good); },
              ThrowsMessage<Error>(HasSubstr("64-bit numbers")));
}

TEST(Planner, RefusesTiledPlansThatWouldGoWrong) {
  const Facts facts = Facts::typical(Target::parse("gfx1100"));
  const Problem problem = packed_problem(1000, 1000, 1000);
  const Plan good = parse_plan(
      "kernel=tiled tile_m=256 tile_n=128 tile_k=64 stages=1 waves_m=4 waves_n=2 band=8 split_k=2");
  check_plan(facts, problem, good);
  const auto expect_refusal = [&](int Plan::* field, int value, const char* message) {
    Plan plan = good;
    plan.*field = value;
    EXPECT_THAT([&] { check_plan(facts, problem, plan); },
                ThrowsMessage<Error>(HasSubstr(message)));
  };
  expect_refusal(&Plan::tile_m, 192, "powers of two");
  expect_refusal(&Plan::tile_k, 16, "32, 64 or 128");
  expect_refusal(&Plan::waves_n, 8, "16x32");
  expect_refusal(&Plan::waves_m, 2, "at least 256 threads");
  expect_refusal(&Plan::waves_m, 16, "at most 512");
  expect_refusal(&Plan::stages, 2, "98304 bytes of shared memory");
  expect_refusal(&Plan::stages, 3, "stages must be 1 to 2");
  expect_refusal(&Plan::stream_k, 48, "needs split_k=1");
  expect_refusal(&Plan::stagger, 1000, "stagger");
  expect_refusal(&Plan::gather, 2, "does not suit");
  expect_refusal(&Plan::cluster_m, 1, "does not suit");
}

TEST(Planner, RefusesMoreTilesThanItCanCount) {
  EXPECT_THAT([] { ranked_plans(kH100, packed_problem(1, 1, 1, {}, WAVEMM_F16, 1LL << 32)); },
              ThrowsMessage<Error>(HasSubstr("at most 2^31 tiles")));
}

}  // namespace
}  // namespace wavemm::gpu
