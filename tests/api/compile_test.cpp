// wavemm_compile(), which needs a compiler but no GPU.
#include <fmt/format.h>

#include <filesystem>

#include "gpu/compilers/workshop.hpp"
#include "gpu/planner.hpp"
#include "tests/api/fails_with.hpp"
#include "tests/gpu/needs.hpp"

namespace wavemm {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

const auto kA = row_major<f16>(nullptr, 32, 64);
const auto kB = col_major<f16>(nullptr, 64, 32);
const auto kD = row_major<f16>(nullptr, 32, 32);

class Compile : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    setenv("WAVEMM_CACHE_DIR", cache.folder().c_str(), 1);
    gpu::need_compiler(GetParam());
  }

  gpu::Workshop cache;
};
INSTANTIATE_TEST_SUITE_P(, Compile, testing::Values("gfx1100", "gfx950", "sm_80"),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(Compile, ReportsTheSameWhenTheCacheHasTheKernel) {
  const KernelInfo made = compile(kA, kB, kD, {.arch = GetParam()}).at(0);
  EXPECT_THAT(made.name, HasSubstr("_f16_f32_"));
  EXPECT_THAT(made.code, StartsWith("\177ELF"));
  EXPECT_THAT(made.code, HasSubstr(made.name));
  EXPECT_GT(made.vector_registers, 8);
  EXPECT_EQ(made.scalar_registers > 0, GetParam()[0] == 'g');
  EXPECT_GT(made.shared_bytes, 0);

  // A kernel that was compiled anew would replace its file, and leave this link behind.
  namespace fs = std::filesystem;
  const gpu::Workshop links;
  fs::copy(cache.folder(), links.folder(),
           fs::copy_options::create_hard_links | fs::copy_options::recursive);
  const KernelInfo cached = compile(kA, kB, kD, {.arch = GetParam()}).at(0);
  ASSERT_FALSE(fs::is_empty(links.folder()));
  for (const auto& link : fs::directory_iterator(links.folder()))
    EXPECT_EQ(link.hard_link_count(), 2);
  EXPECT_TRUE(cached.code == made.code);
  EXPECT_EQ(cached.vector_registers, made.vector_registers);
  EXPECT_EQ(cached.shared_bytes, made.shared_bytes);
}

TEST_P(Compile, TakesTheCallersPlan) {
  const gpu::Facts facts = gpu::Facts::typical(gpu::Target::parse(GetParam()));
  alignas(16) std::array<std::array<f16, 2048>, 3> memory{};
  const auto a = row_major(memory[0].data(), 32, 64), b = col_major(memory[1].data(), 64, 32);
  const auto d = row_major(memory[2].data(), 32, 32);
  const std::vector<Plan> ranked = gpu::ranked_plans(facts, checked(wavemm_product(a, b, d)));
  const auto other = std::ranges::find_if(
      ranked, [&](const Plan& plan) { return plan.tile_m != ranked[0].tile_m; });
  ASSERT_NE(other, ranked.end());
  const std::string text = to_string(*other);
  EXPECT_THAT(compile(a, b, d, {.plan = text.c_str(), .arch = GetParam()}).at(0).name,
              HasSubstr(fmt::format("_{}x{}x", other->tile_m, other->tile_n)));
}

TEST_P(Compile, APointersAlignmentCounts) {
  const auto names = [](std::uintptr_t address) {
    // A small product would go to a kernel that takes any alignment.
    constexpr int kSide = 1024;
    const auto a = row_major(reinterpret_cast<const f16*>(address), kSide, kSide);
    const auto other = row_major<f16>(nullptr, kSide, kSide);
    std::string all;
    for (const KernelInfo& kernel : compile(a, other, other, {.arch = GetParam()}))
      all += kernel.name;
    return all;
  };
  EXPECT_EQ(names(0), names(4096));
  EXPECT_NE(names(0), names(2));
}

TEST_P(Compile, SaysIfTheCacheCannotKeepTheKernel) {
  cache.write("file", "");
  setenv("WAVEMM_CACHE_DIR", (cache.folder() / "file" / "cache").c_str(), 1);
  EXPECT_THAT([&] { compile(kA, kB, kD, {.arch = GetParam()}); },
              testing::ThrowsMessage<Error>(HasSubstr("WAVEMM_CACHE_DIR")));
}

TEST(CompilePlans, AreListedWithNoGpu) {
  EXPECT_THAT(plans(kA, kB, kD, {.arch = "sm_90"}).at(0).text, StartsWith("kernel=hopper"));
  EXPECT_THAT(plans(kA, kB, kD, {.arch = "gfx1030"}).at(0).text, HasSubstr("fma=1"));
}

TEST(CompileErrors, NameTheArgument) {
  const auto with = [](Options options) { return [=] { compile(kA, kB, kD, options); }; };
  EXPECT_THAT(with({}), FailsWith(WAVEMM_INVALID_ARGUMENT, "arch is null"));
  EXPECT_THAT(with({.arch = "gfx1100 -o x"}), FailsWith(WAVEMM_INVALID_ARGUMENT, "arch is"));
  EXPECT_THAT(with({.arch = "sm_75"}), FailsWith(WAVEMM_UNSUPPORTED, "arch is sm_75"));
  EXPECT_THAT(with({.plan = "kernel=blocked", .arch = "gfx1100"}),
              testing::ThrowsMessage<Error>(HasSubstr("plan")));
  EXPECT_THAT([] { compile(kA, kA, kD, {.arch = "gfx1100"}); },
              FailsWith(WAVEMM_INVALID_ARGUMENT, "b is 32x64"));
}

TEST(CompileNothing, AnEmptyProductHasNoKernels) {
  EXPECT_TRUE(compile(kA.batched(0, 0), kB, kD.batched(0, 0), {.arch = "gfx1100"}).empty());
}

}  // namespace
}  // namespace wavemm
