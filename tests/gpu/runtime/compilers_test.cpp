// Each compiler on small kernels, and what the library reads from their code.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <regex>

#include "core/error.hpp"
#include "gpu/code_object.hpp"
#include "gpu/compilers/workshop.hpp"
#include "gpu/kernel_code.hpp"
#include "tests/gpu/needs.hpp"

namespace wavemm::gpu {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// An array that is indexed at run time lives in scratch memory.
constexpr const char* kSource = R"(
  #include "wavemm/wave/target.hpp"
  static_assert(wavemm::wave::kWaveSize == WAVE, "wave size");
  #ifdef __HIP__
  #define __global__ __attribute__((global))
  #define __shared__ __attribute__((shared))
  #endif
  extern "C" __global__ void probe(volatile int* data) {
    __shared__ volatile int staged[300];
    volatile int held[100];
    staged[data[0]] = data[1];
    held[data[2]] = staged[data[3]];
    data[4] = held[data[5]];
  })";

struct Job {
  const char* compiler;
  const Compiler& (*find)(const Target&);
  const char* arch;
};

void PrintTo(const Job& job, std::ostream* out) {
  *out << job.compiler << '_' << std::regex_replace(job.arch, std::regex("\\W"), "_");
}

class EachCompiler : public testing::TestWithParam<Job> {
 protected:
  void SetUp() override {
    // NVRTC's own cache would answer without the assembler's report.
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    need_compiler(GetParam().arch, GetParam().find);
  }

  [[nodiscard]] Compiler::Compiled compile(const std::string& source) const {
    return GetParam().find(target).compile(source, target);
  }

  const Target target = Target::parse(GetParam().arch);
};

INSTANTIATE_TEST_SUITE_P(
    , EachCompiler,
    testing::Values(Job{"nvrtc", compiler_for, "sm_80"}, Job{"nvrtc", compiler_for, "sm_90a"},
                    Job{"hiprtc", hiprtc_for, "gfx1100"},
                    Job{"hiprtc", hiprtc_for, "gfx1201:wave64"},
                    Job{"hiprtc", hiprtc_for, "gfx942:sramecc+:xnack-"},
                    Job{"clang", clang_for, "gfx1100:wave64"}, Job{"clang", clang_for, "gfx1201"},
                    Job{"clang", clang_for, "gfx90a:xnack+"}, Job{"any", compiler_for, "gfx950"},
                    Job{"any", compiler_for, "gfx1030"}),
    testing::PrintToStringParamName());

TEST_P(EachCompiler, MakesCodeWhoseUsageCanBeRead) {
  const auto [code, log] = compile(fmt::format("#define WAVE {}\n{}", target.wave_size, kSource));
  const Usage usage = usage_of(code, "probe");
  EXPECT_EQ(usage.static_shared_bytes, 1200);
  EXPECT_THAT(usage.scratch_bytes, AllOf(testing::Ge(400), testing::Le(432)));
  if (target.is_nvidia()) {
    EXPECT_THAT(log, HasSubstr(fmt::format("Used {} registers", usage.vector_registers)));
    EXPECT_THAT(log, HasSubstr(fmt::format(" {} bytes stack frame", usage.scratch_bytes)));
  } else {
    EXPECT_EQ(log, "");
    EXPECT_THAT(code, HasSubstr("amdgcn-amd-amdhsa--" + target.processor));
    EXPECT_THAT(usage.vector_registers, AllOf(testing::Ge(2), testing::Le(16)));
    EXPECT_GT(usage.scalar_registers, 0);
  }
  EXPECT_THROW(usage_of(code.substr(0, code.size() / 2), "probe"), Error);
}

TEST_P(EachCompiler, ARefusalCarriesTheLog) {
  EXPECT_THAT([&] { (void)compile("int x = undeclared_name;"); },
              ThrowsMessage<CompileError>(HasSubstr("undeclared_name")));
}

class AmdCompilers : public testing::Test {
 protected:
  void SetUp() override {
    need_compiler("gfx942", hiprtc_for);
    need_compiler("gfx942", clang_for);
  }
};

TEST_F(AmdCompilers, TheKeyTellsCompilersFeaturesAndWaveSizesApart) {
  std::set<std::string> keys;
  for (const auto find : {hiprtc_for, clang_for}) {
    for (const char* arch : {"gfx942", "gfx942:xnack-", "gfx1100", "gfx1100:wave64"}) {
      const Target target = Target::parse(arch);
      keys.insert(cache_key(find(target), {}, target));
    }
  }
  EXPECT_EQ(keys.size(), 8);
}

TEST_F(AmdCompilers, AnUnknownProcessorSaysWhatToInstall) {
  EXPECT_THAT([] { compiler_for(Target::parse("gfx9999")); },
              ThrowsMessage<Error>(AllOf(HasSubstr("a later ROCm"), HasSubstr("lld-22"))));
}

TEST_F(AmdCompilers, AFeatureThatTheProcessorLacksIsRefused) {
  const Target target = Target::parse("gfx1100:xnack+");
  for (const auto find : {hiprtc_for, clang_for}) {
    EXPECT_THROW((void)find(target).compile("int x;", target), Error);
  }
}

TEST_F(AmdCompilers, SpillsAreCounted) {
  const Target target = Target::parse("gfx1100");
  const char* source = R"(
    extern "C" __attribute__((global, amdgpu_num_vgpr(24))) void probe(volatile float* data) {
      float held[64];
      _Pragma("unroll") for (int i = 0; i < 64; ++i) held[i] = data[i];
      _Pragma("unroll") for (int i = 0; i < 64; ++i) data[63 - i] = held[i];
    })";
  const Usage usage = usage_of(clang_for(target).compile(source, target).code, "probe");
  EXPECT_GE(usage.spilled_registers, 40);
  EXPECT_GE(usage.scratch_bytes, 4 * usage.spilled_registers);
}

TEST(Loosened, ListsEachSubsetOfTheFeatures) {
  EXPECT_THAT(loosened("sm_80"), ElementsAre("sm_80"));
  EXPECT_THAT(loosened("gfx942:sramecc+:xnack-"),
              ElementsAre("gfx942:sramecc+:xnack-", "gfx942:xnack-", "gfx942:sramecc+", "gfx942"));
}

TEST(Workshop, IsPrivateAndLeavesNothing) {
  namespace fs = std::filesystem;
  fs::path folder;
  {
    const Workshop workshop;
    folder = workshop.folder();
    workshop.write("nested/file", "text");
    EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
    EXPECT_EQ(workshop.run({"cat", "nested/file"}).output, "text");
  }
  EXPECT_FALSE(fs::exists(folder));
}

TEST(Workshop, ArgumentsStayText) {
  EXPECT_EQ(Workshop().run({"echo", "$HOME; `id` *"}).output, "$HOME; `id` *\n");
}

TEST(Workshop, TellsAFailureFromAKillAndFromAMissingProgram) {
  const Workshop workshop;
  const auto [succeeded, output] = workshop.run({"cat", "absent"});
  EXPECT_FALSE(succeeded);
  EXPECT_THAT(output, HasSubstr("absent"));
  EXPECT_THAT([&] { (void)workshop.run({"sh", "-c", "kill -9 $$"}); },
              ThrowsMessage<Error>(HasSubstr("signal 9")));
  EXPECT_THAT([&] { (void)workshop.run({"/absent/program"}); },
              ThrowsMessage<Error>(HasSubstr("cannot run /absent/program")));
}

TEST(Workshop, WorksInAProgramThatIgnoresItsChildren) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(Workshop().run({"sh", "-c", "sleep 0.1; echo late"}).output, "late\n");
  std::signal(SIGCHLD, before);
}

}  // namespace
}  // namespace wavemm::gpu
