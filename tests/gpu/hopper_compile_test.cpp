// Compiles the hopper kernels through the library's own path. Needs NVRTC, but no GPU.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <vector>

#include "core/error.hpp"
#include "gpu/hopper_plans.hpp"
#include "gpu/kernel_spec.hpp"
#include "kernels/arguments.hpp"
#include "tests/gpu/needs.hpp"

namespace wavemm::gpu {

// NOLINTNEXTLINE(misc-use-internal-linkage): GoogleTest finds it by its argument.
void PrintTo(const KernelSpec& kernel, std::ostream* out) { *out << kernel.name(); }

namespace {

using testing::HasSubstr;
using testing::Not;
using Kind = KernelSpec::Kind;

constexpr std::array kResults{Type::f16, Type::bf16, Type::f32};

KernelSpec hopper(Type input, Type result, int layout, Tile tile) {
  return {.kind = Kind::hopper,
          .input = input,
          .result = result,
          .dense_k_a = layout / 2 == 0,
          .dense_k_b = layout % 2 == 0,
          .tile_m = tile.m,
          .tile_n = tile.n,
          .stages = kernels::HopperShape{tile.m, tile.n}.max_stages()};
}

std::vector<KernelSpec> every_kernel() {
  std::vector<KernelSpec> all;
  for (const Type result : kResults) {
    for (const Type input : {Type::f16, Type::bf16}) {
      for (const Tile tile : kHopperTiles) {
        for (int layout = 0; layout < 4; ++layout)
          all.push_back(hopper(input, result, layout, tile));
      }
    }
  }
  return all;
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

INSTANTIATE_TEST_SUITE_P(Hopper, Compiles, testing::ValuesIn(every_kernel()),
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
