// OpenCL's buffers and queues, as a program passes them.
#include <array>

#include "opencl/api.hpp"
#include "tests/api/fails_with.hpp"
#include "tests/conformance/child.hpp"
#include "tests/gpu/needs.hpp"

namespace wavemm::opencl {
namespace {

using Square = std::array<float, 4>;

/// One buffer holds A, B and D, each 2 x 2.
class Buffers : public testing::Test {
 protected:
  void SetUp() override {
    try {
      device = device_ids().at(0);
    } catch (const Error& error) {
      return gpu::skip_or_fail("WAVEMM_REQUIRE_OPENCL", error.what());
    }
    open();
  }

  void open() {
    context = make_context(device);
    queue = make_queue(context.get(), device);
    buffer = make_buffer(context.get(), 3 * sizeof(Square));
    const std::array<Square, 3> values{{{1, 2, 3, 4}, {5, 6, 7, 8}, {}}};
    ASSERT_EQ(
        cl().write(queue.get(), buffer.get(), 1, 0, sizeof(values), &values, 0, nullptr, nullptr),
        0);
    a = {buffer.get(), 0};
    b = {buffer.get(), sizeof(Square)};
    d = {buffer.get(), 2 * sizeof(Square)};
    options = {.stream = queue.get()};
  }

  void multiply() const { matmul(square.in(a), square.in(b), square.in(d), options); }

  [[nodiscard]] Square result() const {
    Square values{};
    EXPECT_EQ(cl().read(queue.get(), buffer.get(), 1, 2 * sizeof(Square), sizeof(values), &values,
                        0, nullptr, nullptr),
              0);
    return values;
  }

  void expect_refused(const std::string& cause) const {
    EXPECT_THAT([&] { multiply(); }, FailsWith(WAVEMM_INVALID_ARGUMENT, cause));
    EXPECT_EQ(result(), Square{});
  }

  static constexpr Square kProduct{19, 22, 43, 50};
  const View<float> square = row_major<float>(nullptr, 2, 2);
  Handle device = nullptr;
  Owned context, queue, buffer;
  wavemm_opencl_buffer a{}, b{}, d{};
  Options options;
};

TEST_F(Buffers, ServeInMoreContextsThanAreKept) {
  for (int round = 0; round < 6; ++round, open()) {
    multiply();
    EXPECT_EQ(result(), kProduct);
  }
}

TEST_F(Buffers, AnOperandMustLieInsideItsOwn) {
  d.offset += sizeof(float);
  expect_refused("d spans bytes 36 to 52, but its buffer has 48");
  d.offset = sizeof(Square) + sizeof(float);
  expect_refused("d shares elements with b");
  d.offset = 2 * sizeof(Square) + 1;
  expect_refused("d.data is not aligned");
  d.buffer = nullptr;
  expect_refused("d.data has a null buffer");
}

TEST_F(Buffers, NeedAQueueOfTheirContext) {
  const Owned other = make_queue(make_context(device).get(), device);
  options.stream = other.get();
  expect_refused("another context");
  options.stream = nullptr;
  expect_refused("stream is null");
  options.backend = WAVEMM_BACKEND_CPU;
  expect_refused("backend is cpu");
}

TEST_F(Buffers, DoNotMixWithHostMemory) {
  Square host{};
  EXPECT_THAT([&] { matmul(row_major(host.data(), 2, 2), square.in(b), square.in(d), options); },
              FailsWith(WAVEMM_INVALID_ARGUMENT, "only one of d and a"));
}

using OpenclHostMemory = Buffers;

TEST_F(OpenclHostMemory, RunsOnTheDeviceThatIsPickedAndNotInAForkedChild) {
  const Square x{1, 2, 3, 4}, y{5, 6, 7, 8};
  Square product{};
  const auto multiply_on = [&](int index) {
    matmul(row_major(x.data(), 2, 2), row_major(y.data(), 2, 2), row_major(product.data(), 2, 2),
           {.backend = WAVEMM_BACKEND_OPENCL, .device = index});
  };
  const int last = devices(WAVEMM_BACKEND_OPENCL).back().index;
  multiply_on(last);
  EXPECT_EQ(product, kProduct);
  EXPECT_THAT([&] { multiply_on(last + 1); }, FailsWith(WAVEMM_INVALID_ARGUMENT, "device is"));
  EXPECT_TRUE(conformance::Child::forked([&] {
                EXPECT_THAT([&] { multiply_on(last); }, FailsWith(WAVEMM_UNAVAILABLE, "fork"));
              }).succeeds());
}

}  // namespace
}  // namespace wavemm::opencl
