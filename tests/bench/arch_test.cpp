// The real program, with a GPU that is not there.
#include "tests/bench/program.hpp"
#include "tests/gpu/needs.hpp"

namespace wavemm::bench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kSmallTile =
    "kernel=tiled tile_m=64 tile_n=64 tile_k=32 stages=2 waves_m=2 waves_n=2 band=1 split_k=2";

using Arch = ProgramTest;

TEST_F(Arch, FlagsThatDoNotGoTogetherSayWhy) {
  const std::string file = scratch.write("file", "");
  const auto compiling = [](Words words) {
    words.insert(words.end(), {"--compile-only", "--arch", "gfx1100"});
    return words;
  };
  expect_refused({{{"--compile-only"}, "--compile-only needs --arch"},
                  {{"--backend", "sim"}, "--backend sim needs --arch"},
                  {{"--arch", "gfx1100"}, "--arch needs --backend sim"},
                  {{"--arch", "gfx1100", "--backend", "cpu"}, "--arch needs --backend sim"},
                  {{"--emit", scratch.path("code")}, "--emit needs --compile-only"},
                  {{"--compile-only", "--arch", "navi31"}, "arch is 'navi31'"},
                  {{"--compile-only", "--arch", "sm_70"}, "sm_80 or later"},
                  {{"--backend", "sim", "--arch", "gfx1100", "--latency"}, "times nothing"},
                  {{"--backend", "sim", "--arch", "navi31"}, "arch is 'navi31'"},
                  {compiling({"--emit", file + "/code"}), "cannot write in"},
                  {compiling({"--emit", ""}), "cannot write in"},
                  {compiling({"--verify"}), "--verify has no meaning"},
                  {compiling({"--driver", "cublaslt"}), "--driver has no meaning"},
                  {compiling({"--backend", "hip"}), "--backend has no meaning"}});
  EXPECT_FALSE(std::filesystem::exists(scratch.path("code")));
}

TEST_F(Arch, AMissingCompilerEndsTheRun) {
  variables = {"WAVEMM_NVRTC=" + scratch.path("absent")};
  EXPECT_EQ(run({"--compile-only", "--arch", "sm_80"}), 2);
  EXPECT_THAT(output, HasSubstr("WAVEMM_NVRTC"));
}

TEST_F(Arch, TheSimulatorVerifiesOneCallAndReportsNoSpeed) {
  variables = {"WAVEMM_LOG=1"};
  ASSERT_EQ(run({"--backend", "sim", "--arch", "gfx1100", "-m", "139", "-n", "267", "-k", "201",
                 "-r", "f16_r", "--iters", "100", "--rotating", "64", "--verify"}),
            0)
      << output;
  EXPECT_THAT(column("device"), ElementsAre("simulated gfx1100"));
  EXPECT_LE(lines.at(0).at("error").get<double>(), 1);
  for (const char* key : {"us", "gflops", "spread", "ratio"}) {
    EXPECT_TRUE(lines[0].at(key).is_null()) << key;
  }
  EXPECT_THAT(output, testing::AllOf(HasSubstr("not timed"), HasSubstr("| sim:")));
  EXPECT_EQ(output.find("| sim:"), output.rfind("| sim:"));
}

TEST_F(Arch, SimulatedSumsInBf16PassTheirOwnTolerance) {
  ASSERT_EQ(
      run({"--backend", "sim", "--arch", "gfx1201:wave64", "-m", "70", "-k", "201", "-r", "bf16_r",
           "--d_type", "f32_r", "--compute_type", "bf16_r", "--verify", "--plan", kSmallTile}),
      0)
      << output;
  EXPECT_GT(lines.at(1).at("error").get<double>(), 0.01) << "the sums were wide";
}

TEST_F(Arch, InfoGivesTheSimulatorOneLine) {
  EXPECT_EQ(run({"--info"}), 0);
  EXPECT_THAT(output, testing::ContainsRegex(
                          "\nsim: --arch [^\n]*gfx1100[^\n]*sm_80[^\n]*\ntuning file: "));
}

class ForRdna : public ProgramTest {
 protected:
  void SetUp() override { gpu::need_compiler("gfx1100"); }
};

TEST_F(ForRdna, CompileOnlyTakesThePlansOfARun) {
  // An f64 case has few and small kernels. With a deep k it has several plans for each.
  Words words{"--arch", "gfx1100", "-r", "f64_r", "-m", "9", "-n", "7", "-k", "300", "--all_plans"};
  words.emplace_back("--compile-only");
  ASSERT_EQ(run(words), 0) << output;
  std::erase_if(lines, [](const nlohmann::json& line) {
    return line.at("kernel") == "wavemm_reduce_f64" ||
           line.at("kernel").get<std::string>().starts_with("wavemm_pack");
  });
  const Words compiled = column("plan");
  EXPECT_GE(compiled.size(), 4);
  words.back() = "--backend=sim";
  ASSERT_EQ(run(words), 0) << output;
  EXPECT_EQ(column("plan"), compiled);
}

struct Target {
  const char *arch, *extension;

  friend std::ostream& operator<<(std::ostream& out, const Target& it) { return out << it.arch; }
};

class CompileOnly : public ProgramTest, public testing::WithParamInterface<Target> {
 protected:
  CompileOnly() : ProgramTest({"--compile-only", "--arch", GetParam().arch}) {}
  void SetUp() override { gpu::need_compiler(GetParam().arch); }
};

TEST_P(CompileOnly, FillsTheCacheAndEmitsEachKernelOnce) {
  const std::string yaml = scratch.write("cases.yaml", R"(
- {name: bad, M: -1}
- {name: fp4, precision: f4_r}
- {name: huge, M: 65536, N: 65536, K: 65536, batch_count: 8, precision: f16_r}
- {name: again, M: 65536, N: 65536, K: 32768, batch_count: 8, precision: f16_r}
- {name: left-out}
)");
  variables = {"WAVEMM_CACHE_DIR=" + scratch.path("cache"), "WAVEMM_LOG=1"};
  const Words words{"--yaml", yaml, "--filter", "^[^l]", "--emit", scratch.path("new/code")};
  ASSERT_EQ(run(words), 1) << output;
  std::erase_if(lines, [](const auto& line) { return line.at("kernel") == "wavemm_reduce_f32"; });
  ASSERT_THAT(column("status"), ElementsAre("failed", "unsupported", "ok", "ok"));
  EXPECT_TRUE(lines[0].at("kernel").is_null());

  const std::string kernel = lines[2].at("kernel");
  EXPECT_THAT(kernel, StartsWith("wavemm_tiled_f16_f32_"));
  EXPECT_EQ(lines[3].at("kernel"), kernel);
  EXPECT_GE(lines[2].at("vector_registers").get<int>(), 64);
  EXPECT_GE(lines[2].at("shared_bytes").get<int>(), 16 << 10);
  EXPECT_THAT(output, HasSubstr(lines[2].at("shared_bytes").dump() + "  " + kernel));
  EXPECT_THAT(scratch.read("new/code/" + kernel + GetParam().extension),
              testing::AllOf(StartsWith("\177ELF"), HasSubstr(kernel)));
  EXPECT_THAT(output, HasSubstr("compiled " + kernel));
  EXPECT_EQ(output.find("compiled " + kernel), output.rfind("compiled " + kernel));

  EXPECT_EQ(run(words), 1);
  EXPECT_THAT(output, testing::Not(HasSubstr("compiled ")));
}

TEST_P(CompileOnly, APlanBringsItsHelpersAndARefusedOneFailsAlone) {
  EXPECT_EQ(run({"-r", "f16_r", "--compute_type", "f16_r", "-m", "65", "--plan", "kernel=nonsense",
                 "--plan", kSmallTile}),
            1);
  std::erase_if(lines, [](const nlohmann::json& line) { return line.at("default_plan"); });
  ASSERT_THAT(column("status"), ElementsAre("failed", "ok", "ok", "ok")) << output;
  lines.erase(lines.begin());
  EXPECT_THAT(column("kernel"), ElementsAre(StartsWith("wavemm_tiled_f16_f16_64x64x32"),
                                            StartsWith("wavemm_pack"), "wavemm_reduce_f32"));
}

INSTANTIATE_TEST_SUITE_P(Bench, CompileOnly,
                         testing::Values(Target{"gfx1100", ".hsaco"}, Target{"sm_80", ".cubin"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace wavemm::bench
