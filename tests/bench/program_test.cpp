// The real program, on the CPU.
#include <span>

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

TEST_F(Program, FusedCasesVerifyAndReplayFromTheirOwnLog) {
  const std::string yaml = scratch.write("cases.yaml", R"(
- {m: 40, n: 9, bias_vector: 1, bias_along: n, activation_type: gelu_erf, use_e: 1, amaxD: 1, scaleD: s}
- {m: 40, n: 9, precision: bf16_r, gated: 1, activation_type: swish, groups: n, batch_count: 3}
- {m: 40, n: 9, groups: k, batch_count: 3, beta: 1}
- {m: 200, n: 9, k: 256, precision: f8_r, d_type: bf16_r, scaleA: 128x128, scaleB: 1x128}
- {m: 40, n: 9, transA: T, a_type: i4_r, b_type: f16_r, d_type: f16_r, scaleA: 1x32, zero_points: 1, batch_invariant: 1}
)");
  setenv("WAVEMM_LOG", "1", 1);
  EXPECT_EQ(run({"--yaml", yaml, "--verify"}), 0) << output;
  unsetenv("WAVEMM_LOG");
  EXPECT_THAT(column("status"), testing::AllOf(testing::SizeIs(5), testing::Each("ok")));
  const auto fused = column("fused"), operations = column("operations");
  EXPECT_EQ(run({"--replay", scratch.write("log", output), "--dry-run"}), 0) << output;
  EXPECT_EQ(column("fused"), fused);
  EXPECT_EQ(column("operations"), operations);
}

TEST_F(Program, FailedCasesSetTheExitStatusAndTheOthersRun) {
  const std::string yaml = scratch.write("cases.yaml", R"(- {name: bad/size, M: -4}
- {name: bad/memory, M: 9000000, N: 9000000}
- {name: fine/fp4, precision: f4_r}
- {name: fine/gradient, gradient: true}
- {name: "fine/\"\e[2J\n"}
)");
  EXPECT_EQ(run({"--yaml", yaml}), 1);
  EXPECT_THAT(column("status"),
              testing::ElementsAre("failed", "failed", "unsupported", "unsupported", "ok"));
  for (const char* reason :
       {"cases.yaml:1: m is '-4'", "cases.yaml:2: the case needs", "f4_r", "gradient true"}) {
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
                  {{"--driver", "blas:" + scratch.path("absent")}, "needs a BLAS library"},
                  {{"--dialect", "cublas"}, "dialect is 'cublas'"},
                  {{"--replay", yaml}, "has no cases"},
                  {{"--device", "7"}, "no cpu device 7"},
                  {{"--yaml", scratch.path("absent")}, "cannot read"},
                  {{"--filter", "("}, "no regular expression"},
                  {{"--filter", "absent"}, "no case matches"},
                  {{"--json", scratch.path("absent/json")}, "cannot write"},
                  {{"--yaml", yaml, "--json", yaml}, "would overwrite"}});
  EXPECT_EQ(scratch.read("cases.yaml"), "- {}");
}

TEST_F(Program, TheRelativeErrorIsThatOfTheTypes) {
  ASSERT_EQ(run({"-r", "bf16_r", "--init", "positive", "--verify"}), 0) << output;
  // Rounding to 8 bits is off by 2^-9 to 2^-8 at most, and evenly up to that.
  EXPECT_THAT(lines.at(0).at("relative_error").get<double>(),
              testing::AllOf(testing::Gt(0x1p-10), testing::Lt(0x1p-8)));
  ASSERT_EQ(run({"-r", "z", "--init", "rand_int", "--verify"}), 0) << output;
  EXPECT_EQ(lines.at(0).at("relative_error"), 0);
}

TEST_F(Program, RandomCasesVerify) {
  ASSERT_EQ(run({"--random", "40", "--seed", "3", "-m", "19", "-n", "34", "-k", "50", "--batch",
                 "2", "--verify"}),
            0)
      << output;
  EXPECT_THAT(column("status"), testing::AllOf(testing::SizeIs(40), testing::Each("ok")));
}

TEST_F(Program, TheLibrarysOwnLogReplays) {
  const Words flags{"-m",      "5", "-n",       "1", "-k",           "7",
                    "-r",      "c", "--transA", "C", "--lda",        "9",
                    "--betai", "2", "--batch",  "3", "--batch_mode", "1"};
  variables = {"WAVEMM_LOG=1"};
  ASSERT_EQ(run(flags), 0) << output;
  const std::string first = output.substr(output.find("wavemm: m="));
  ASSERT_EQ(run({"--replay", scratch.write("log", output), "--verify"}), 0) << output;
  ASSERT_EQ(lines.size(), 1);
  EXPECT_GT(lines[0].at("call_count"), 2);
  EXPECT_THAT(output, HasSubstr(first.substr(0, first.find('\n'))));
}

TEST_F(Program, PipedOutputHasTheColumnsOfTheProgramsName) {
  const std::string folder = program.substr(0, program.rfind('/'));
  ASSERT_EQ(run({"-f", "gemm", "-m", "8"}), 0);
  EXPECT_THAT(output, HasSubstr("\ntransA_option,transB_option,M,N,K,lda,ldb,ldc,wavemm-Gflops,"
                                "wavemm-GB/s,wavemm-us,\nN,N,8,128,128,8,128,8,"));
  program = folder + "/wavemm-rocblas-bench";
  ASSERT_EQ(run({"-f", "gemm", "-m", "8", "-i", "3"}), 0);
  EXPECT_THAT(output, HasSubstr("\ntransA,transB,M,N,K,alpha,lda,beta,ldb,ldc,cold_iters,hot_iters,"
                                "rocblas-Gflops,us\nN,N,8,128,128,1,128,0,128,128,0,3,"));
  program = folder + "/wavemm-hipblaslt-bench";
  ASSERT_EQ(run({"--name", "=A1,\"x"}), 0);
  EXPECT_THAT(output,
              testing::AllOf(HasSubstr("\n[0]:transA,transB,grouped_gemm,batch_count,m,n,k,"),
                             HasSubstr(",\"'=A1,\"\"x\",wavemm,")));
  ASSERT_EQ(run({"--table"}), 0);
  EXPECT_THAT(output, testing::ContainsRegex("\nf16-NN-128x128x128 +wavemm "));
}

TEST_F(Program, ADryRunOpensNoDeviceAndAFileLoadsNoLibrary) {
  EXPECT_EQ(run({"--dry-run", "--driver", "rocblas", "-m", "9000000", "-n", "9000000"}), 0);
  EXPECT_THAT(output, HasSubstr("m: 9000000, n: 9000000, k: 128"));
  EXPECT_EQ(run({"--yaml", scratch.write("cases.yaml", "- {driver: 'blas:libblas.so.3'}")}), 0);
  EXPECT_THAT(column("driver"), testing::ElementsAre("wavemm"));
  EXPECT_THAT(output, HasSubstr("cases.yaml:1: running without blas:libblas.so.3"));
}

/// Peers that run with no GPU.
class Peer : public ProgramTest {
 protected:
  Peer() : ProgramTest({"--rounds", "1", "--replay_ms", "0", "-m", "33", "-n", "20", "-k", "17"}) {}

  /// Each of the first four cases must verify. Returns the statuses of the others.
  Words statuses_of_other_types(const std::string& driver) {
    const std::string yaml = scratch.write("cases.yaml", R"(
- {transA: T, lda: 40, alpha: 2}
- {transB: T, beta: -1, ldc: 50, ldd: 50, rotating: 1}
- {batch_count: 3, stride_a: 999, stride_d: 777}
- {rocblas_function: rocblas_sgemm, beta: 3, ldc: 35}
- {precision: z, transA: C, transB: T, alphai: 2, betai: 1}
- {precision: d, batch_count: 3, batch_mode: 1, beta: 1}
- {precision: i8_r, d_type: i32_r}
- {beta: 1, ldc: 50}
)");
    EXPECT_EQ(run({"--yaml", yaml, "--driver", driver, "--verify"}), 0) << output;
    const Words statuses = column("status");
    if (statuses.size() != 8) return {};
    EXPECT_THAT(std::span(statuses).first(4), testing::Each("ok"));
    return {statuses.begin() + 4, statuses.end()};
  }

  void expect_solutions_to_be_listed_picked_and_timed(const std::string& driver) {
    ASSERT_EQ(run({"--driver", driver, "--list_solutions"}), 0) << output;
    Words listed = column("plan");
    ASSERT_GE(listed.size(), 2);
    ASSERT_EQ(run({"--driver", driver, "--solution_index", "2", "--all_solutions", "--verify"}), 0)
        << output;
    listed.insert(listed.begin(), Words::value_type(listed[1]));
    EXPECT_EQ(column("plan"), listed);
  }

  bool lacks(const std::string& driver) {
    return run({"--driver", driver, "--list_solutions"}) == 2 &&
           std::getenv("WAVEMM_REQUIRE_PEERS") == nullptr;
  }
};

TEST_F(Peer, Blas) {
  if (lacks("blas:libblas.so.3")) GTEST_SKIP() << output;
  EXPECT_THAT(statuses_of_other_types("blas:libblas.so.3"),
              testing::ElementsAre("ok", "ok", "unsupported", "unsupported"));
}

using SlowPeer = Peer;

TEST_F(SlowPeer, Onednn) {
  if (lacks("onednn")) GTEST_SKIP() << output;
  EXPECT_THAT(statuses_of_other_types("onednn"),
              testing::ElementsAre("unsupported", "unsupported", "ok", "unsupported"));
  expect_solutions_to_be_listed_picked_and_timed("onednn");
}

TEST_F(SlowPeer, Clblast) {
  if (lacks("clblast")) GTEST_SKIP() << output;
  EXPECT_THAT(statuses_of_other_types("clblast"),
              testing::ElementsAre("ok", "unsupported", "unsupported", "unsupported"));
  expect_solutions_to_be_listed_picked_and_timed("clblast");
}

TEST_F(Program, InfoListsDevicesOrWhyThereAreNone) {
  EXPECT_EQ(run({"--info"}), 0);
  EXPECT_THAT(output, testing::ContainsRegex("cpu:0 .*\ncuda:(0 | none: .+)"));
}

}  // namespace
}  // namespace wavemm::bench
