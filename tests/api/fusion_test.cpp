// The checks of the fields from wavemm_problem::epilogue on, and of the options that came with
// them.
#include <algorithm>
#include <array>
#include <vector>

#include "tests/api/fails_with.hpp"

namespace wavemm {
namespace {

class FusedArguments : public testing::Test {
 protected:
  void expect_refused(const Options& options, wavemm_status status, const std::string& cause) {
    EXPECT_THAT([&] { matmul(a, b, row_major(d.data(), 4, 6), options); },
                FailsWith(status, cause));
    EXPECT_THAT(d, testing::Each(7));
  }

  wavemm_matrix floats(std::int64_t rows, std::int64_t cols) {
    return row_major(other.data(), rows, cols);
  }

  std::vector<float> inputs = std::vector<float>(2048, 1), other = inputs,
                     d = std::vector<float>(24, 7);
  wavemm_matrix a = row_major(inputs.data(), 4, 256), b = row_major(inputs.data(), 256, 6);
  std::array<std::int32_t, 2> ends{1, 4};
};

TEST_F(FusedArguments, EachFaultIsNamed) {
  constexpr auto kInvalid = WAVEMM_INVALID_ARGUMENT, kUnsupported = WAVEMM_UNSUPPORTED;
  const wavemm_matrix in_d = row_major(d.data() + 3, 1, 6);
  expect_refused({.epilogue = {.bias = floats(4, 6)}}, kInvalid,
                 "bias is 4x6, but must be 1x6 or 4x1");
  expect_refused({.epilogue = {.bias = row_major<float>(nullptr, 1, 6)}}, kInvalid,
                 "bias.data is null");
  expect_refused({.epilogue = {.bias = row_major<double>(nullptr, 1, 6)}}, kUnsupported,
                 "bias.type is f64");
  expect_refused({.epilogue = {.bias = in_d}}, kInvalid, "d shares elements with epilogue.bias");
  expect_refused({.epilogue = {.activation = 6}}, kInvalid, "activation is 6");
  expect_refused({.epilogue = {.activation = WAVEMM_CLAMP, .clamp_min = 1}}, kInvalid,
                 "clamp_min is 1");
  expect_refused({.epilogue = {.gated = 1}}, kInvalid, "need it to be 256x12");
  expect_refused({.epilogue = {.before = floats(4, 5)}}, kInvalid, "must be 1 of 4x6");
  expect_refused({.epilogue = {.before = row_major(inputs.data(), 4, 6)}}, kInvalid,
                 "before shares elements with a");
  expect_refused({.epilogue = {.before = floats(4, 6), .amax = &other[23]}}, kInvalid,
                 "amax shares elements with epilogue.before");
  expect_refused({.a_scales = {floats(3, 1)}}, kInvalid, "has 3 rows, which do not cover");
  expect_refused({.a_scales = {floats(1, 2)}}, kUnsupported,
                 "scales change along k, but a.type is f32");
  expect_refused({.b_zeros = floats(1, 1)}, kInvalid, "not integer weights");
  expect_refused({.groups = {WAVEMM_GROUPS_ALONG_M, 0, ends.data()}}, kInvalid,
                 "groups.count is 0");
  expect_refused({.groups = {WAVEMM_GROUPS_ALONG_M, 2}}, kInvalid, "groups.ends.data is null");
  expect_refused({.groups = {WAVEMM_GROUPS_ALONG_K, 2, ends.data()}}, kInvalid,
                 "the groups need 2");
  a.type = b.type = WAVEMM_E4M3;
  expect_refused({.a_scales = {floats(1, 4)}}, kUnsupported, "a multiple of 128");
  a.type = WAVEMM_F16;
  b.type = WAVEMM_I4;
  expect_refused({}, kUnsupported, "b_scales must be given");
  expect_refused({.b_scales = {floats(1, 6)}}, kUnsupported, "b_scales.values.type is f32");
}

TEST_F(FusedArguments, ScratchComesFromTheCallersAllocator) {
  struct Pool {
    std::vector<std::size_t> asked;
    void* memory = nullptr;
  } pool;
  Options options{.backend = WAVEMM_BACKEND_SIM,
                  .arch = "gfx1100",
                  .epilogue = {.gated = 1},
                  .allocate_user = &pool};
  options.allocate = [](std::size_t bytes, void* user) {
    static_cast<Pool*>(user)->asked.push_back(bytes);
    return static_cast<Pool*>(user)->memory;
  };
  const auto half = row_major(d.data(), 4, 3);
  const std::vector<PlanInfo> listed = plans(a, b, half, options);
  const auto plan = std::ranges::find_if(listed, &PlanInfo::workspace_bytes);
  ASSERT_NE(plan, listed.end());
  options.plan = plan->text.c_str();
  EXPECT_THAT([&] { matmul(a, b, half, options); }, FailsWith(WAVEMM_OUT_OF_MEMORY, "no room"));
  EXPECT_THAT(pool.asked, testing::ElementsAre(plan->workspace_bytes));
  EXPECT_THAT(d, testing::Each(7));

  std::vector<std::byte> memory(plan->workspace_bytes);
  pool.memory = memory.data();
  matmul(a, b, half, options);
  EXPECT_EQ(d[11], 256 * 256);
}

TEST_F(FusedArguments, APlanMayNotReorderAnInvariantSum) {
  expect_refused({.plan = "kernel=blocked tile_m=4 tile_n=6 tile_k=64", .batch_invariant = true},
                 WAVEMM_INVALID_ARGUMENT, "batch-invariant");
  Options options{.backend = WAVEMM_BACKEND_SIM, .arch = "gfx942", .batch_invariant = true};
  std::string split = plans(a, b, row_major(d.data(), 4, 6), options)[0].text;
  split.replace(split.find("split_k=1"), 9, "split_k=2");
  options.plan = split.c_str();
  expect_refused(options, WAVEMM_INVALID_ARGUMENT, "split_k=1");
}

}  // namespace
}  // namespace wavemm
