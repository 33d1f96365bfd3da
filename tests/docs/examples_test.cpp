// Gives each example of the manual the variables that it speaks of, and checks what it makes.
#include <iostream>

#include "opencl/api.hpp"
#include "tests/api/fails_with.hpp"
#include "tests/gpu/needs.hpp"

extern "C" void multiply_in_c(const void* a, const void* b, void* d, int m, int n, int k,
                              void* stream);

namespace {

using testing::Each;

class Examples : public testing::Test {
 protected:
  static constexpr int m = 5, n = 6, k = 7, kBatch = 8;

  std::vector<float> twos = std::vector<float>(kBatch * m * k, 2);
  std::vector<float> threes = std::vector<float>(k * n, 3), result = std::vector<float>(m * n, 1);
  void* stream = nullptr;
};

TEST_F(Examples, Readme) {
  float *a = twos.data(), *b = threes.data(), *d = result.data();
#include <README-cpp-1.inc>
  EXPECT_THAT(result, Each(6 * k));
}

TEST_F(Examples, ABatch) {
  result.resize(kBatch * m * n, 1);
  float *a_data = twos.data(), *b_data = threes.data(), *d_data = result.data();
  const int ldb = k;
#include <api-cpp-1.inc>
  EXPECT_THAT(result, Each(2 * 6 * k + 1));
}

TEST_F(Examples, InC) {
  const std::vector<wavemm::bf16> inputs(k * n, {0x4000});  // 2
  multiply_in_c(inputs.data(), inputs.data(), result.data(), m, n, k, stream);
  EXPECT_THAT(result, Each(4 * k));
}

TEST_F(Examples, Packing) {
  alignas(128) std::array<std::byte, 4096> room{};
  const auto allocate_on_the_gpu = [&](std::size_t) { return room.data(); };
  const auto a = wavemm::row_major(twos.data(), m, k), d = wavemm::row_major(result.data(), m, n);
  const auto weights = wavemm::row_major(threes.data(), k, n);
#include <api-cpp-2.inc>
  EXPECT_THAT(result, Each(6 * k));
}

TEST_F(Examples, Compiling) {
  wavemm::gpu::need_compiler("gfx1100");
  if (IsSkipped()) return;
  testing::internal::CaptureStdout();
#include <api-cpp-3.inc>
  EXPECT_THAT(testing::internal::GetCapturedStdout(), testing::ContainsRegex("tiled.* [0-9]+ 0\n"));
}

TEST_F(Examples, ALinearLayer) {
  using wavemm::row_major;
  const int tokens = m;
  float *x = twos.data(), *weights = threes.data(), *bias = twos.data(), *y = result.data();
#include <fusion-cpp-1.inc>
  EXPECT_THAT(result, Each(6 * k + 2));
}

TEST_F(Examples, TheSimBackEnd) {
  const auto a = wavemm::row_major(twos.data(), m, k), b = wavemm::row_major(threes.data(), k, n);
  const auto d = wavemm::row_major(result.data(), m, n);
#include <sim-cpp-2.inc>
  EXPECT_THAT(result, Each(6 * k));
}

TEST_F(Examples, Opencl) {
  using namespace wavemm::opencl;
  Handle device = nullptr;
  try {
    device = device_ids().at(0);
  } catch (const wavemm::Error& error) {
    return wavemm::gpu::skip_or_fail("WAVEMM_REQUIRE_OPENCL", error.what());
  }
  const Owned context = make_context(device), commands = make_queue(context.get(), device);
  const std::size_t offset_in_bytes = twos.size() * sizeof(float);
  const Owned buffer = make_buffer(context.get(), 2 * offset_in_bytes);
  Handle queue = commands.get(), a_mem = buffer.get(), b_mem = a_mem, d_mem = a_mem;
  ASSERT_EQ(cl().write(queue, a_mem, 1, 0, offset_in_bytes, twos.data(), 0, nullptr, nullptr), 0);
#include <opencl-cpp-1.inc>
  ASSERT_EQ(cl().read(queue, d_mem, 1, offset_in_bytes, result.size() * sizeof(float),
                      result.data(), 0, nullptr, nullptr),
            0);
  EXPECT_THAT(result, Each(4 * k));

  const auto a = wavemm::row_major(twos.data(), m, k), b = wavemm::row_major(threes.data(), k, n);
  const auto d = wavemm::row_major(result.data(), m, n);
#include <opencl-cpp-2.inc>
  EXPECT_THAT(result, Each(6 * k));
}

}  // namespace
