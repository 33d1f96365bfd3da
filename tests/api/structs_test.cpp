// The sizes of the public structs, and the fields that 0.1.0 lacked.
#include "core/problem.hpp"
#include "tests/api/fails_with.hpp"

namespace wavemm {
namespace {

using testing::HasSubstr;

struct Problem010 {
  size_t size;
  wavemm_matrix a, b, c, d;
  double alpha, beta;
};

struct Options010 {
  size_t size;
  wavemm_backend backend;
  void* stream;
  void* workspace;
  size_t workspace_bytes;
  const char* plan;
};

class Structs : public testing::Test {
 protected:
  float a = 2, b = 3, d = 0;
  wavemm_problem problem =
      wavemm_product(row_major(&a, 1, 1), row_major(&b, 1, 1), row_major(&d, 1, 1));
  wavemm_options options{.size = sizeof(options)};
};

TEST_F(Structs, ThoseOfTheFirstReleaseWorkWhateverFollowsThem) {
  problem.size = sizeof(Problem010);
  problem.sum_type = -1;
  problem.alpha = 2;
  options.size = sizeof(Options010);
  options.arch = "not part of the struct";
  EXPECT_EQ(wavemm_matmul(&problem, &options), WAVEMM_SUCCESS) << wavemm_last_error();
  EXPECT_EQ(d, 12);
}

TEST_F(Structs, OtherSizesAreRefused) {
  for (const size_t size : {sizeof(Problem010) - 8, sizeof(Problem010) + 4, sizeof(problem) + 8}) {
    problem.size = size;
    EXPECT_EQ(wavemm_matmul(&problem, nullptr), WAVEMM_INVALID_ARGUMENT);
    EXPECT_THAT(wavemm_last_error(), HasSubstr("problem.size is " + std::to_string(size)));
  }
  problem.size = sizeof(problem);
  options.size += 8;
  EXPECT_EQ(wavemm_matmul(&problem, &options), WAVEMM_INVALID_ARGUMENT);
  EXPECT_THAT(wavemm_last_error(), HasSubstr("options.size"));
  EXPECT_EQ(d, 0);
}

TEST_F(Structs, SumTypeIsTheDefaultOrThatOfSixteenBitInputs) {
  const auto sums_of = [&](wavemm_type input, wavemm_type sum) {
    problem.a.type = problem.b.type = problem.d.type = input;
    problem.d.rows = problem.a.rows = 0;
    problem.sum_type = sum;
    return checked(problem);
  };
  EXPECT_FALSE(sums_of(WAVEMM_F16, 0).narrow_sums);
  EXPECT_FALSE(sums_of(WAVEMM_F16, WAVEMM_F32).narrow_sums);
  EXPECT_FALSE(sums_of(WAVEMM_F32, WAVEMM_F32).narrow_sums);
  EXPECT_FALSE(sums_of(WAVEMM_F64, WAVEMM_F64).narrow_sums);
  EXPECT_TRUE(sums_of(WAVEMM_F16, WAVEMM_F16).narrow_sums);
  EXPECT_THAT(to_string(sums_of(WAVEMM_BF16, WAVEMM_BF16)), HasSubstr("sum_type=bf16"));
  EXPECT_THAT([&] { sums_of(WAVEMM_F16, WAVEMM_BF16); },
              FailsWith(WAVEMM_UNSUPPORTED, "in f32 or f16"));
  EXPECT_THAT([&] { sums_of(WAVEMM_F32, WAVEMM_F64); },
              FailsWith(WAVEMM_UNSUPPORTED, "sum_type is f64"));
  EXPECT_THAT([&] { sums_of(WAVEMM_F64, WAVEMM_F32); },
              FailsWith(WAVEMM_UNSUPPORTED, "sum_type is f32"));
  EXPECT_THAT([&] { sums_of(WAVEMM_F16, 99); },
              FailsWith(WAVEMM_INVALID_ARGUMENT, "sum_type is 99"));
}

TEST_F(Structs, TheCpuHasNoArch) {
  options.arch = "gfx1100";
  EXPECT_EQ(wavemm_matmul(&problem, &options), WAVEMM_INVALID_ARGUMENT);
  EXPECT_THAT(wavemm_last_error(), HasSubstr("arch is gfx1100, but the product runs on the CPU"));
  EXPECT_EQ(d, 0);
}

}  // namespace
}  // namespace wavemm
