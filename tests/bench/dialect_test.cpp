// Other tools' commands, logs and lists.
#include <gmock/gmock.h>

#include <set>

#include "bench/input/random_cases.hpp"
#include "bench/input/replay.hpp"
#include "bench/input/yaml.hpp"
#include "tests/bench/scratch.hpp"

namespace wavemm::bench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Workload from_log(const std::string& text) { return read_log(Scratch().write("log", text), {}); }
Workload from_yaml(const std::string& text) { return read_yaml(Scratch().write("list", text), {}); }

/// "f16 f16 f32 f32 f32 NT 64x32x16x1": A, B, C, D and the sums, then m, n, k and the batch.
std::string gist(const Case& test) {
  if (!test.fault.empty()) return test.fault;
  const harness::Product& it = test.product;
  return fmt::format("{} {} {} {} {} {} {}x{}x{}x{}", facts(it.a.type).name, facts(it.b.type).name,
                     facts(it.c.type).name, facts(it.d.type).name, facts(it.compute).name,
                     test.layout(), it.d.rows, it.d.cols, it.a.cols, it.d.batches);
}

std::vector<std::string> each(const Workload& workload, std::string (*describe)(const Case&)) {
  std::vector<std::string> texts(workload.cases.size());
  std::ranges::transform(workload.cases, texts.begin(), describe);
  return texts;
}

/// What --dry-run prints must read back as the same cases.
void expect_round_trip(const Workload& workload) {
  const std::vector<std::string> lines = each(workload, yaml_line);
  EXPECT_EQ(each(from_yaml(fmt::to_string(fmt::join(lines, ""))), yaml_line), lines);
}

TEST(Dialects, DecideWhereTheToolsDisagree) {
  for (const auto& [command, understood] : std::vector<std::pair<std::string, std::string>>{
           {"wavemm-bench -r h", "compute_type: f32_r"},
           {"wavemm-bench -r h -f gemm", "compute_type: f16_r"},
           {"rocblas-bench -r h -f gemm", "compute_type: f16_r"},
           {"hipblaslt-bench -m 8", "d_type: f16_r, compute_type: f32_r"},
           {"wavemm-bench -m 8", "initialization: norm_dist"},
           {"mblas-bench -f matmul", "initialization: rand_int"},
           {"/bin/wavemm-rocblas-bench -f gemm", "dialect: rocblas, initialization: hpl"},
           {"rocblas-bench -f gemm -m 8 -k 200 --ldb 4", "lda: 128, ldb: 200, ldc: 128, ldd: 128"},
           {"hipblaslt-bench -m 8 -k 200 --ldb 4", "lda: 8, ldb: 200, ldc: 8"},
           {"mblas-bench -f gemm -m 8 --lda 4", "lda is '4', but must be at least 8"},
           {"rocblas-bench -f gemm_ex --batch 3", "batch_count: 1,"},
           {"rocblas-bench -f gemm_strided_batched --batch 2 -m 256 --stride_b 0",
            "stride_a: 16384, stride_b: 0, stride_c: 32768"},
           {"hipblaslt-bench --batch 2 --stride_a 1", "stride_a: 16384,"},
           {"hipblaslt-bench --batch 2 --stride_a 1 --any_stride", "stride_a: 1,"},
           {"mblas-bench -f cublasZgemmBatched --batch 2 --transA c --alphai 3",
            "batch_mode: 1, transA: C, transB: N, a_type: f64_c"},
           {"mblas-bench -f gemm_ex -r CUDA_R_16BF --compute_type c_f32_r", "d_type: bf16_r"},
           {"rocblas-bench -f gemm --math_mode 1", "compute_type: xf32_r"},
           {"rocblas-bench -f gemm_ex --beta 1", "c_equal_d: true"},
           {"rocblas-bench -f gemm_ex --beta 1 --outofplace", "c_equal_d: false"},
           {"hipblaslt-bench --beta 1", "c_equal_d: false"},
           {"mblas-bench -f gemm --flush_memory_size 3", "rotating: 3,"},
           {"rocblas-bench -f gemm_ex --flush_memory_size 3145728", "rotating: 3,"},
           {"rocblas-bench -f gemm -v 1 -z", "verify: true"},
           {"hipblaslt-bench -v --algo_method all", "requested_solution: 4096, verify: true"},
           {"hipblaslt-bench --bias_vector --activation_type gelu --scaleA s",
            "bias_vector: 1, bias_type: f16_r, activation_type: gelu, scaleA: s"},
           {"hipblaslt-bench --scaleA 2 --scaleB 3", "# unsupported"},
           {"hipblaslt-bench --a_type f8_fnuz_r", "# unsupported"},
           {"hipblaslt-bench --compute_type f32_bf16_r", "# unsupported"},
           {"hipblaslt-bench --grouped_gemm -m 1 -m 2", "# unsupported"},
           {"hipblaslt-bench -m 1 -m 2", "m is given twice"},
           {"hipblaslt-bench -m 1 --tranA T", "log:1: '--tranA' is no flag"}}) {
    const Workload workload = from_log(command);
    EXPECT_THAT(each(workload, yaml_line), ElementsAre(HasSubstr(understood))) << command;
    if (workload.cases[0].fault.empty()) expect_round_trip(workload);
  }
}

TEST(Replay, MergesRepeatsAndPassesOverOtherLines) {
  const Workload workload = from_log(
      "\xef\xbb\xbf./rocblas-bench -f gemm -m 1\r\n"
      "rocblas_sgemm,N,N,1,128,128\r\n"
      "# ./rocblas-bench -f gemm -m 2\n"
      "rocblas-bench is starting\n"
      "./rocblas-bench -f axpy -n 9 --incx 1\n"
      "[rank 0] ./rocblas-bench -f gemm -m 1\n"
      "X=1 ROCBLAS-BENCH -F GEMM  \\\n  -M 1 -i 5 2>&1 | tee out  # again\n"
      "./rocblas-bench -f gemm -m -3\n"
      "- {rocblas_function: rocblas_dgemm, M: 4, call_count: 20}\n"
      "- {rocblas_function: rocblas_dgemm, M: 4, call_count: 3}\n");
  ASSERT_THAT(each(workload, gist),
              ElementsAre("f32 f32 f32 f32 f32 NN 1x128x128x1", HasSubstr("log:9: m is '-3'"),
                          "f64 f64 f64 f64 f64 NN 4x128x128x1"));
  EXPECT_EQ(workload.cases[0].calls, 3);
  EXPECT_EQ(workload.cases[2].calls, 23);
  EXPECT_THAT(workload.warnings, ElementsAre(HasSubstr("log:5: skipping 'axpy'")));
}

TEST(Replay, TurnsTheLibrarysRowMajorCallsIntoBlass) {
  const Workload workload = from_log(
      "wavemm: m=2 n=3 k=4 batches=5 alpha=1e-05-2i beta=0 a=c32(9,1,0) b=c32(1,4,12)* "
      "c=c32(0,0,0) "
      "d=c32(3,1,6) | cpu:0 | kernel=any\n"
      "wavemm: m=0 n=3 k=4 batches=1 alpha=1 beta=0 a=f32(0,0,0) b=f32(0,0,0) c=f32(0,0,0) "
      "d=f32(0,0,0) | empty\n"
      "wavemm: m=2 n=3 k=4 batches=1 alpha=1 beta=0 a=f32(2,8,0) b=f32(1,4,0) c=f32(0,0,0) "
      "d=f32(1,2,0)\n");
  EXPECT_THAT(each(workload, yaml_line),
              ElementsAre(testing::AllOf(
                              HasSubstr("m: 3, n: 2, k: 4, batch_count: 5, transA: C, transB: N"),
                              HasSubstr("alpha: 1e-05, alphai: -2, beta: 0, lda: 4, ldb: 9, ldc: "
                                        "3, ldd: 3, stride_a: 12, stride_b: 0")),
                          HasSubstr("a layout that BLAS cannot describe")));
}

TEST(Yaml, AnUnknownKeyIsWarnedAboutOnceAndMergesAreFollowed) {
  const Workload workload = from_yaml("- &first {M: 5, N: 6, colour: red}\n- {<<: *first, N: 7}\n");
  EXPECT_THAT(each(workload, gist), ElementsAre(HasSubstr(" 5x6x"), HasSubstr(" 5x7x")));
  EXPECT_THAT(workload.warnings,
              ElementsAre(HasSubstr("list:1: ignoring the unknown key 'colour'")));
}

TEST(Yaml, WhatWouldExpandWithoutBoundIsRefused) {
  std::string nested = "- &a0 {M: 1}\n", many;
  for (int i = 0; i < 30; ++i) nested += fmt::format("- &a{0} {{<<: [*a{1}, *a{1}]}}\n", i + 1, i);
  for (std::size_t i = 0; i <= Workload::kMaxCases; ++i) many += "- 1\n";
  for (const auto& [text, cause] : {std::pair{nested, "aliases expand"},
                                    {"- &self {<<: *self}", "aliases expand"},
                                    {many, "over the limit of 20000 cases"}}) {
    EXPECT_THAT([&file = text] { from_yaml(file); },
                testing::ThrowsMessage<Error>(HasSubstr(cause)));
  }
}

TEST(Initialization, FollowsTheDialect) {
  const auto first_values = [](const std::string& command) {
    std::vector<float> values(64);
    const Case test = from_log(command + " -n 8 -k 8 --ldb 8 -r s").cases.at(0);
    test.initialization.b.apply(test.product.b.placed_at(values.data()), 1);
    return values;
  };
  const std::vector<float> integers = first_values("mblas-bench -f gemm");
  for (int i = 0; i < 64; ++i) {
    EXPECT_THAT(integers[i] * ((i + i / 8) % 2 == 0 ? -1 : 1),
                testing::AnyOf(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
  }
  EXPECT_EQ(first_values("mblas-bench -f gemm --init trig_float")[0], 1);
  EXPECT_EQ(first_values("rocblas-bench -f gemm --init trig_float")[0], 0);
  EXPECT_THAT(first_values("wavemm-bench --init positive"), testing::Each(testing::Gt(0)));
  EXPECT_THAT(first_values("wavemm-bench --init uniform_dist_-7_-5"),
              testing::Each(testing::FloatNear(-6, 1)));
  EXPECT_THAT(first_values("wavemm-bench --init constant --constant_b 4"), testing::Each(4));
}

TEST(RandomCases, AreBoundedVariedAndFixedByTheirSeed) {
  const Workload workload = random_cases(300, 7, {});
  std::set<std::string> families, layouts;
  int aligned = 0, batched = 0, large = 0;
  for (const Case& test : workload.cases) {
    ASSERT_EQ(test.fault, "");
    EXPECT_LE(test.bytes(), 256 << 20);
    families.insert(test.family());
    layouts.insert(test.layout());
    const harness::Matrix& d = test.product.d;
    aligned += static_cast<int>(d.rows % 16 + d.cols % 16 + test.product.a.cols % 16 == 0);
    batched += static_cast<int>(d.batches > 1);
    large += static_cast<int>(d.rows > 4096);
  }
  EXPECT_GE(families.size(), 10);
  EXPECT_THAT(layouts, testing::IsSupersetOf({"NN", "NT", "TN", "TT"}));
  EXPECT_NEAR(aligned, 165, 35);
  EXPECT_GT(std::min(batched, large), 20);
  EXPECT_EQ(each(random_cases(300, 7, {}), gist), each(workload, gist));
  EXPECT_NE(each(random_cases(300, 8, {}), gist), each(workload, gist));
  expect_round_trip(workload);
}

/// Files of ROCm's mblas-bench, rocBLAS and hipBLASLt. They are AMD's, so they are not kept here.
class Samples : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(folder)) GTEST_SKIP() << "the samples are not in " << folder;
  }

  [[nodiscard]] Workload read(const std::string& name) const {
    return (name.ends_with(".yaml") ? read_yaml : read_log)(folder / name, {});
  }

  std::filesystem::path folder = WAVEMM_SOURCE_DIR "/../shared/bench-samples";
};

TEST_F(Samples, EachListAndLogIsUnderstood) {
  struct Expected {
    const char* file;
    std::size_t cases;
    std::int64_t calls, unsupported;
    const char *first, *last;
  };
  for (const Expected& it : std::to_array<Expected>({
           {"hipblaslt-commands-qwen3-32b.txt", 13, 13, 0,
            "bf16 bf16 bf16 bf16 f32 NN 1280x1x5120x1",
            "bf16 bf16 bf16 bf16 f32 NN 5120x4000x3200x1"},
           {"hipblaslt-commands-tuning-guide.txt", 2, 2, 0,
            "f16 f16 f16 f16 f32 NN 1024x512x1024x1", "f16 f16 f16 f16 f32 NN 1024x512x1024x1"},
           {"hipblaslt-profile-mask64.yaml", 1, 1, 0, "f32 f32 f32 f32 f32 NN 128x128x128x1",
            "f32 f32 f32 f32 f32 NN 128x128x128x1"},
           {"hipblaslt-profile-workload.yaml", 2, 2, 0,
            "bf16 bf16 bf16 bf16 f32 TN 16032x109x16384x1",
            "bf16 bf16 bf16 bf16 f32 TN 16032x113x16384x1"},
           {"mblas-block-format.yaml", 3, 0, 0, "f16 f16 f16 f16 f32 TN 1024x1024x1024x1",
            "f16 f16 f16 f16 f32 TT 4096x4096x4096x1"},
           {"mblas-f64.yaml", 20, 0, 18, "f64 f64 f64 f64 f64 NN 4096x4096x4096x1",
            "f64 f64 f64 f64 f64 NN 4096x4096x4096x1"},
           {"rocblas-commands-bert-dlrm.txt", 59, 59, 0, "f32 f32 f32 f32 f32 TN 1024x4096x1024x1",
            "bf16 bf16 bf16 bf16 f32 NT 2048x2048x1024x1"},
           {"rocblas-guide-gemm.yaml", 33, 0, 0, "f64 f64 f64 f64 f64 NT 1024x2048x512x1",
            "i8 i8 i32 i32 i32 NT 1024x2048x512x1"},
           {"rocblas-profile-onnx-bert.yaml", 132, 36456, 0,
            "f32 f32 f32 f32 f32 NT 64x512x512x128", "f32 f32 f32 f32 f32 TN 1024x32x1024x1"},
       })) {
    SCOPED_TRACE(it.file);
    const Workload workload = read(it.file);
    ASSERT_EQ(workload.cases.size(), it.cases);
    std::int64_t calls = 0, unsupported = 0;
    for (const Case& test : workload.cases) {
      ASSERT_EQ(test.fault, "");
      calls += test.calls.value_or(0);
      unsupported += test.extras.empty() ? 0 : 1;
    }
    EXPECT_EQ(calls, it.calls);
    EXPECT_EQ(unsupported, it.unsupported);
    EXPECT_EQ(gist(workload.cases.front()), it.first);
    EXPECT_EQ(gist(workload.cases.back()), it.last);
    EXPECT_THAT(workload.warnings, testing::Each(Not(HasSubstr("unknown"))));
    expect_round_trip(workload);
  }
}

TEST_F(Samples, MblassSevenProductsReadAlikeAsCommandsAndAsAList) {
  for (const char* file : {"mblas-commands-4k.txt", "mblas-4k-gemms.yaml"}) {
    EXPECT_THAT(each(read(file), gist), ElementsAre("f64 f64 f64 f64 f64 NT 4096x4096x4096x1",
                                                    "f32 f32 f32 f32 f32 NT 4096x4096x4096x1",
                                                    "f32 f32 f32 f32 tf32 TN 4096x4096x4096x1",
                                                    "f16 f16 f16 f16 f32 NT 4096x4096x4096x1",
                                                    "bf16 bf16 bf16 bf16 f32 NT 4096x4096x4096x1",
                                                    "e4m3 e4m3 bf16 bf16 f32 TN 4096x4096x4096x1",
                                                    "i8 i8 i32 i32 i32 TN 4096x4096x4096x1"));
  }
}

TEST_F(Samples, ASuiteIsNamedAsOne) {
  for (const char* file : {"hipblaslt-suite-probset1.yaml", "rocblas-suite-gemm-problems.yaml"}) {
    EXPECT_THAT(
        [&] { std::ignore = read(file); },
        testing::ThrowsMessage<Error>(HasSubstr(":2: this is a rocBLAS or hipBLASLt test suite")));
  }
}

}  // namespace
}  // namespace wavemm::bench
