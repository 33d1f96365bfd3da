// Which problems the tiny and thin kernels get, and the code that they compile to.
#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <span>

#include "gpu/code_object.hpp"
#include "gpu/planner.hpp"
#include "gpu/program.hpp"
#include "tests/gpu/needs.hpp"
#include "tests/gpu/problems.hpp"

namespace wavemm::gpu {
namespace {

KernelSpec default_kernel(const Facts& facts, const Problem& problem) {
  return Program(facts, problem, ranked_plans(facts, problem)[0]).kernels()[0];
}

TEST(Tiny, TakesLargeBatchesOfAnySmallSizeWithFewKernels) {
  for (const char* arch : {"sm_90", "gfx1100", "gfx942"}) {
    const Facts facts = Facts::typical(Target::parse(arch));
    for (const wavemm_type type : {WAVEMM_F16, WAVEMM_F32, WAVEMM_F64}) {
      std::set<KernelSpec> kernels;
      for (int side = 1; side <= 16; ++side) {
        const KernelSpec kernel =
            default_kernel(facts, packed_problem(side, side, side, {}, type, 100000));
        EXPECT_EQ(kernel.kind, KernelSpec::Kind::tiny) << arch << " " << type << " " << side;
        kernels.insert(kernel);
      }
      EXPECT_LE(kernels.size(), 10) << arch << " " << type;
    }
  }
}

TEST(Thin, ReadsALargeUnalignedOperandWhereItLies) {
  for (unsigned bits = 0; bits < 8; ++bits) {
    for (const wavemm_type type : {WAVEMM_BF16, WAVEMM_F32, WAVEMM_F64}) {
      const Problem problem = packed_problem(3, 9001, 7001, orders_of(bits), type);
      const Plan plan = ranked_plans(kH100, problem)[0];
      EXPECT_EQ(plan.kernel, Kernel::thin) << to_string(problem);
      EXPECT_LT(Program(kH100, problem, plan).workspace_bytes(), 4 << 20) << to_string(problem);
    }
  }
}

struct Example {
  std::int64_t m, n, k, batches;
  wavemm_type type;
};

constexpr std::array kExamples{
    Example{23, 29, 19, 9999, WAVEMM_BF16}, Example{8, 1001, 9999, 1, WAVEMM_F32},
    Example{3, 3, 3, 9999, WAVEMM_F32},     Example{10, 10, 10, 9999, WAVEMM_F64},
    Example{1001, 13, 9999, 1, WAVEMM_F16}, Example{5, 7, 99999, 1, WAVEMM_F64},
    Example{9, 15, 9999, 1, WAVEMM_I8}};

class SmallOnTarget : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { need_compiler(GetParam()); }

  static void expect_no_scratch(std::span<const Example> examples) {
    const Target target = Target::parse(GetParam());
    const Facts facts = Facts::typical(target);
    unsigned orders = target.number;
    for (const auto& [m, n, k, batches, type] : examples) {
      const Problem problem = packed_problem(m, n, k, orders_of(++orders | 4), type, batches);
      const std::vector<Plan> plans = ranked_plans(facts, problem);
      const auto plan = std::ranges::find_if(plans, &Plan::is_small);
      ASSERT_NE(plan, plans.end());
      const KernelSpec kernel = Program(facts, problem, *plan).kernels()[0];
      SCOPED_TRACE(kernel.name());
      const auto [code, log] = compiler_for(target).compile(kernel.source(), target);
      EXPECT_THAT(log, testing::Not(testing::HasSubstr("warning")));
      EXPECT_EQ(usage_of(code, kernel.name()).scratch_bytes, 0);
    }
  }
};

class SmallCompiles : public SmallOnTarget {};
class SlowSmallCompiles : public SmallOnTarget {};

TEST_P(SmallCompiles, OneOfEachWithNoScratch) { expect_no_scratch(std::span(kExamples).first(2)); }
TEST_P(SlowSmallCompiles, EveryExampleWithNoScratch) { expect_no_scratch(kExamples); }

INSTANTIATE_TEST_SUITE_P(, SmallCompiles, testing::Values("sm_90", "gfx1100", "gfx1201", "gfx942"),
                         arch_as_test_name);
INSTANTIATE_TEST_SUITE_P(, SlowSmallCompiles, testing::ValuesIn(every_arch()), arch_as_test_name);

}  // namespace
}  // namespace wavemm::gpu
