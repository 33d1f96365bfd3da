// The default kernels of products with fused steps compile, and keep to their registers.
#include <gtest/gtest.h>

#include <tuple>
#include <wavemm/wavemm.hpp>

#include "tests/gpu/needs.hpp"

namespace wavemm::gpu {
namespace {

constexpr std::int64_t kSide = 4096, kGroups = 8;

struct Fused {
  const char* name;
  wavemm_matrix a, b;
  Options options;
  std::int64_t d_cols = kSide, d_batches = 1;
};

// NOLINTNEXTLINE(misc-use-internal-linkage): GoogleTest finds it by its argument.
void PrintTo(const Fused& fused, std::ostream* out) { *out << fused.name; }

wavemm_matrix rows(wavemm_type type, std::int64_t count = kSide, std::int64_t cols = kSide) {
  return wavemm_row_major(nullptr, type, count, cols, cols);
}
wavemm_matrix columns(wavemm_type type, std::int64_t batches = 1) {
  wavemm_matrix matrix = wavemm_col_major(nullptr, type, kSide, kSide, kSide);
  matrix.batches = batches;
  matrix.batch_stride = kSide * kSide;
  return matrix;
}

std::vector<Fused> products() {
  static float number = 0;
  const wavemm_matrix a = rows(WAVEMM_BF16), b = columns(WAVEMM_BF16), bias = rows(WAVEMM_BF16, 1);
  const wavemm_matrix a8 = rows(WAVEMM_E4M3), b8 = columns(WAVEMM_E4M3);
  const wavemm_scales of_rows{rows(WAVEMM_F32, kSide, 1)}, of_cols{rows(WAVEMM_F32, 1)};
  const wavemm_scales of_weights{rows(WAVEMM_BF16, kSide / 128)};
  const wavemm_groups along_m{WAVEMM_GROUPS_ALONG_M, kGroups},
      along_k{WAVEMM_GROUPS_ALONG_K, kGroups};
  return {
      {"gelu", a, b, {.epilogue = {.bias = bias, .activation = WAVEMM_GELU_TANH}}},
      {"four_bits", rows(WAVEMM_BF16, 16), columns(WAVEMM_I4), {.b_scales = of_weights}},
      {"experts", a, columns(WAVEMM_BF16, kGroups), {.groups = along_m}},
      {"blocks",
       a8,
       b8,
       {.a_scales = {rows(WAVEMM_F32, kSide, 32)}, .b_scales = {rows(WAVEMM_F32, 32, 32)}}},
      {"training", a, b, {.epilogue = {.bias = bias, .activation = WAVEMM_GELU, .before = a}}},
      {"swiglu", a, b, {.epilogue = {.activation = WAVEMM_SILU, .gated = 1}}, kSide / 2},
      {"rows",
       a8,
       b8,
       {.epilogue = {.scale = &number, .amax = &number}, .a_scales = of_rows, .b_scales = of_cols}},
      {"gradients", b, a, {.groups = along_k}, kSide, kGroups},
      {"eight_bits",
       rows(WAVEMM_BF16, 64),
       columns(WAVEMM_U8),
       {.b_scales = of_weights, .b_zeros = rows(WAVEMM_U8, kSide / 128)}},
      {"many_tokens",
       rows(WAVEMM_BF16, 128),
       columns(WAVEMM_I4),
       {.epilogue = {.bias = bias}, .b_scales = of_weights}},
      {"prefill", a, columns(WAVEMM_I4), {.b_scales = of_weights}}};
}

class FusedCompiles : public testing::TestWithParam<std::tuple<std::string, Fused>> {
 protected:
  void SetUp() override { need_compiler(std::get<0>(GetParam())); }
};

TEST_P(FusedCompiles, WithNoScratchMemory) {
  auto [arch, fused] = GetParam();
  fused.options.arch = arch.c_str();
  const auto d =
      row_major<bf16>(nullptr, fused.a.rows, fused.d_cols).batched(fused.d_batches, kSide * kSide);
  const std::vector<KernelInfo> kernels = compile(fused.a, fused.b, d, fused.options);
  ASSERT_FALSE(kernels.empty());
  for (const KernelInfo& kernel : kernels) EXPECT_EQ(kernel.scratch_bytes, 0) << kernel.name;
}

std::string name_of(const testing::TestParamInfo<FusedCompiles::ParamType>& test) {
  return std::get<0>(test.param) + "_" + std::get<1>(test.param).name;
}

INSTANTIATE_TEST_SUITE_P(, FusedCompiles,
                         testing::Combine(testing::Values("sm_90", "gfx1100"),
                                          testing::Values(products()[0], products()[1])),
                         name_of);
INSTANTIATE_TEST_SUITE_P(Slow, FusedCompiles,
                         testing::Combine(testing::Values("sm_90", "sm_80", "gfx1100", "gfx1201",
                                                          "gfx942"),
                                          testing::ValuesIn(products())),
                         name_of);

}  // namespace
}  // namespace wavemm::gpu
