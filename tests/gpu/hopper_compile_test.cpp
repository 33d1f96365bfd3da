// Compiles the hopper kernels through the library's own path. Needs NVRTC, but no GPU.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <set>
#include <vector>

#include "core/error.hpp"
#include "gpu/planner.hpp"
#include "gpu/program.hpp"
#include "tests/gpu/needs.hpp"
#include "tests/gpu/problems.hpp"

namespace wavemm::gpu {

// NOLINTNEXTLINE(misc-use-internal-linkage): GoogleTest finds it by its argument.
void PrintTo(const KernelSpec& kernel, std::ostream* out) { *out << kernel.name(); }

namespace {

using testing::HasSubstr;
using testing::Not;

/// Every `stride`-th of the kernels that are offered, with each width of input and of result.
std::vector<KernelSpec> offered_kernels(std::size_t stride) {
  struct Types {
    wavemm_type input;
    std::vector<Type> results;
    wavemm_math math = WAVEMM_MATH_DEFAULT;
  };
  using enum Type;
  std::set<KernelSpec> all;
  for (const auto& [input, results, math] : {Types{WAVEMM_F16, {f16, f32}},
                                             {WAVEMM_BF16, {bf16, f32, e5m2}},
                                             {WAVEMM_E4M3, {bf16, f32, e4m3}},
                                             {WAVEMM_E5M2, {f16}, WAVEMM_MATH_FAST_SUMS},
                                             {WAVEMM_I8, {i32, bf16, i8}},
                                             {WAVEMM_F32, {f32, bf16}},
                                             {WAVEMM_F32, {f32}, WAVEMM_MATH_TF32},
                                             {WAVEMM_C32, {c32}},
                                             {WAVEMM_C32, {c32}, WAVEMM_MATH_TF32}}) {
    for (const Type result : results) {
      for (unsigned layout = 4; layout < 8; ++layout) {
        Problem problem = packed_problem(1024, 1024, 1024, orders_of(layout), input, 1, math);
        problem.d.type = result;
        for (const Plan& plan : ranked_plans(kH100, problem)) {
          if (plan.kernel == Kernel::hopper) all.insert(Program(kH100, problem, plan).kernels()[0]);
        }
      }
    }
  }
  std::vector<KernelSpec> chosen;
  for (std::size_t i = 0; const KernelSpec& kernel : all) {
    if (i++ % stride == 0) chosen.push_back(kernel);
  }
  return chosen;
}

/// Each tile that is offered with each kind of fused step.
std::vector<KernelSpec> fused_kernels() {
  alignas(16) static float memory;
  const Operand row{&memory, Type::f32, 0, 1}, matrix{&memory, Type::bf16, 1024, 1};
  const Scales of_lines{row.transposed(), 1}, of_blocks{matrix, 128, 128};
  std::set<KernelSpec> all;
  for (const auto& [input, fusion] :
       {std::pair{WAVEMM_BF16, Fusion{.bias = row}},
        {WAVEMM_BF16, {.bias = row, .before = matrix, .activation = WAVEMM_GELU}},
        {WAVEMM_BF16,
         {.activation = WAVEMM_SILU, .up_offset = 1024, .grouping = WAVEMM_GROUPS_ALONG_M}},
        {WAVEMM_BF16, {.grouping = WAVEMM_GROUPS_ALONG_K}},
        {WAVEMM_F32, {.bias = row}},
        {WAVEMM_I8,
         {.scale = &memory, .amax = &memory, .a_scales = of_lines, .b_scales = of_lines}},
        {WAVEMM_E4M3,
         {.a_scales = of_blocks, .b_scales = of_blocks, .grouping = WAVEMM_GROUPS_ALONG_M}}}) {
    Problem problem = packed_problem(1024, 1024, 1024, orders_of(5), input);
    if (input != WAVEMM_F32) problem.d.type = Type::bf16;
    problem.fusion = std::make_shared<Fusion>(fusion);
    for (const Plan& plan : ranked_plans(kH100, problem)) {
      if (plan.kernel == Kernel::hopper) all.insert(Program(kH100, problem, plan).kernels()[0]);
    }
  }
  return {all.begin(), all.end()};
}

class NeedsNvrtc : public testing::Test {
 protected:
  void SetUp() override {
    // NVRTC's own cache would answer without the assembler's report.
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    need_compiler("sm_90a");
  }
};

constexpr const char* kNoLocalMemory =
    " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";

class Compiles : public NeedsNvrtc, public testing::WithParamInterface<KernelSpec> {};

TEST_P(Compiles, WithNoSpillsOrWarnings) {
  const KernelSpec& kernel = GetParam();
  const auto [code, log] = nvrtc().compile(kernel.source(), Target::parse("sm_90a"));
  EXPECT_THAT(code, HasSubstr(kernel.name()));
  EXPECT_THAT(log, HasSubstr(kNoLocalMemory));
  EXPECT_THAT(log, Not(HasSubstr("warning")));
  // The assembler's word for serialised wgmma, or an ignored setmaxnreg.
  EXPECT_THAT(log, Not(HasSubstr("Performance Loss")));
  if (kernel.tile_m > 64) {
    // Consumers that claim registers wait for ever unless the block starts with all of them.
    const int threads = kernels::HopperShape{kernel.tile_m, kernel.tile_n}.threads();
    EXPECT_THAT(log, HasSubstr(fmt::format("Used {} registers", 65536 / threads / 8 * 8)));
  }
}

INSTANTIATE_TEST_SUITE_P(Hopper, Compiles, testing::ValuesIn(offered_kernels(11)),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(SlowHopper, Compiles, testing::ValuesIn(offered_kernels(1)),
                         testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(SlowFusedHopper, Compiles, testing::ValuesIn(fused_kernels()),
                         testing::PrintToStringParamName());

TEST_F(NeedsNvrtc, ASpillShowsInTheLog) {
  const std::string source = R"(
    extern "C" __global__ void __launch_bounds__(1024, 2) spills(volatile float* data) {
      float held[64];
      for (int i = 0; i < 64; ++i) held[i] = data[i];
      for (int i = 0; i < 64; ++i) data[63 - i] = held[i];
    })";
  const std::string log = nvrtc().compile(source, Target::parse("sm_90a")).log;
  EXPECT_THAT(log, HasSubstr("bytes spill stores"));
  EXPECT_THAT(log, Not(HasSubstr(kNoLocalMemory)));
}

TEST_F(NeedsNvrtc, AFailureCarriesTheLog) {
  EXPECT_THAT([] { (void)nvrtc().compile("int x = undeclared_name;", Target::parse("sm_90a")); },
              testing::ThrowsMessage<Error>(HasSubstr("undeclared_name")));
}

}  // namespace
}  // namespace wavemm::gpu
