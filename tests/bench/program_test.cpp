// The real program, on the CPU.
#include "tests/bench/program.hpp"

namespace wavemm::bench {
namespace {

using testing::HasSubstr;

class Program : public ProgramTest {
 protected:
  Program() : ProgramTest({"--backend", "cpu", "--rounds", "2", "--replay_ms", "0"}) {}
};

TEST_F(Program, TimesAndVerifiesEachTypeAndLayout) {
  const std::string yaml = scratch.write("cases.yaml", R"(
- {precision: f16_r, transA: T, lda: 40}
- {precision: bf16_r, c_type: f32_r, transB: T, beta: 2, ldc: 50, ldd: 34}
- {precision: f32_r, batch_count: 3, stride_a: 999, stride_d: 777, rotating: 1}
- {precision: f64_r, transA: T, transB: T, alpha: -3, initialization: rand_int}
)");
  ASSERT_EQ(run({"--yaml", yaml, "-m", "33", "-n", "20", "-k", "17", "--verify"}), 0) << output;
  EXPECT_THAT(column("name"), testing::ElementsAre("f16-TN-33x20x17", "bf16-NT-33x20x17",
                                                   "f32-NN-33x20x17-b3", "f64-TT-33x20x17"));
  EXPECT_THAT(column("status"), testing::Each("ok"));
  EXPECT_THAT(column("plan"), testing::Each(HasSubstr("kernel=")));
  for (const nlohmann::json& line : lines) {
    EXPECT_LE(line.at("error").get<double>(), 1);
    EXPECT_NEAR(line.at("gflops").get<double>() * line.at("us").get<double>() * 1e3,
                2 * 33 * 20 * 17 * line.at("batch_count").get<double>(), 1e-3);
  }
}

TEST_F(Program, SumsMayBeInTheInputsOwnTypeAndNoOther) {
  const std::string yaml = scratch.write("cases.yaml", R"(
- {precision: f16_r, compute_type: f16_r}
- {precision: bf16_r, compute_type: bf16_r, d_type: f32_r}
- {precision: bf16_r, compute_type: f16_r}
- {precision: f32_r, compute_type: bf16_r}
)");
  variables = {"WAVEMM_LOG=1"};
  ASSERT_EQ(run({"--yaml", yaml, "--verify"}), 0) << output;
  EXPECT_THAT(column("status"), testing::ElementsAre("ok", "ok", "unsupported", "unsupported"));
  EXPECT_THAT(output, testing::AllOf(HasSubstr("sum_type=f16"), HasSubstr("sum_type=bf16")));
}

TEST_F(Program, WhatWasNotMeasuredIsNull) {
  ASSERT_EQ(run({}), 0) << output;
  for (const char* key : {"error", "ratio", "message", "first_call_ms", "host_us"}) {
    EXPECT_TRUE(lines.at(0).at(key).is_null()) << key;
  }
  ASSERT_EQ(run({"--latency"}), 0) << output;
  EXPECT_GT(lines.at(0).at("first_call_ms").get<double>(), 0);
  EXPECT_GT(lines.at(0).at("host_us").get<double>(), 0);
}

TEST_F(Program, FailedCasesSetTheExitStatusAndTheOthersRun) {
  const std::string yaml = scratch.write("cases.yaml", R"(- {name: bad/size, M: -4}
- {name: bad/memory, M: 9000000, N: 9000000}
- {name: fine/fp4, precision: f4_r}
- {name: fine/bias, bias_vector: true}
- {name: "fine/\"\e[2J\n"}
)");
  EXPECT_EQ(run({"--yaml", yaml}), 1);
  EXPECT_THAT(column("status"),
              testing::ElementsAre("failed", "failed", "unsupported", "unsupported", "ok"));
  for (const char* reason :
       {"cases.yaml:1: m is '-4'", "cases.yaml:2: the case needs", "f4_r", "bias_vector true"}) {
    EXPECT_THAT(output, HasSubstr(reason));
  }
  EXPECT_EQ(column("name").back(), "fine/\"\x1b[2J\n");
  EXPECT_EQ(output.find('\x1b'), std::string::npos);

  EXPECT_EQ(run({"--yaml", yaml, "--filter", "^fine/"}), 0);
  EXPECT_EQ(lines.size(), 3);
}

TEST_F(Program, EachPlanIsAContestantAndARefusedOneFailsAlone) {
  EXPECT_EQ(run({"--plan", "kernel=nonsense", "--all_plans", "--verify"}), 1);
  ASSERT_GE(lines.size(), 4);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    EXPECT_EQ(lines[i].at("status"), i == 1 ? "failed" : "ok");
    EXPECT_EQ(lines[i].at("error").is_null(), i == 1);
    EXPECT_EQ(lines[i].at("default_plan"), i == 0);
  }
  const Words listed = column("plan");
  EXPECT_EQ(run({"--plan", listed.back()}), 0);
  EXPECT_THAT(column("plan"), testing::ElementsAre(listed.front(), listed.back()));
}

TEST_F(Program, ARunThatCannotStartSaysWhyAndLosesNothing) {
  const std::string yaml = scratch.write("cases.yaml", "- {}");
  expect_refused({{{"--bias_vectr"}, "--bias_vectr"},
                  {{"--driver", "wavemm,other"}, "other"},
                  {{"--driver", "cublaslt"}, "the cublaslt driver"},
                  {{"--device", "7"}, "no cpu device 7"},
                  {{"--yaml", scratch.path("absent")}, "cannot read"},
                  {{"--filter", "("}, "no regular expression"},
                  {{"--filter", "absent"}, "no case matches"},
                  {{"--json", scratch.path("absent/json")}, "cannot write"},
                  {{"--yaml", yaml, "--json", yaml}, "would overwrite"}});
  EXPECT_EQ(scratch.read("cases.yaml"), "- {}");
}

TEST_F(Program, InfoListsDevicesOrWhyThereAreNone) {
  EXPECT_EQ(run({"--info"}), 0);
  EXPECT_THAT(output, testing::ContainsRegex("cpu:0 .*\ncuda:(0 | none: .+)"));
}

}  // namespace
}  // namespace wavemm::bench
