// Calls that leave the back end, the stream or the thread's context to the library.
#include <thread>

#include "harness/gpu_calls.hpp"
#include "tests/conformance/accumulation.hpp"
#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

class Defaults : public OnBackend {
 protected:
  /// Waits for every stream, for the harness has no handle on the default ones.
  static void await_device() {
    if (backend() == WAVEMM_BACKEND_CPU) return;
    ASSERT_EQ(harness::gpu_calls(backend()).await_device(), 0);
  }
};
WAVEMM_INSTANTIATE(Defaults, kHardware);

TEST_P(Defaults, WithNoOptionsTheProductRunsWhereDLives) {
  Accumulation sum(*device, *stream, 1, unaligned);
  check(wavemm_matmul(&sum.problem, nullptr));
  await_device();
  EXPECT_TRUE(sum.is_right());
}

TEST_P(Defaults, AThreadNeedsNoContextOfItsOwn) {
  Accumulation sum(*device, *stream, 1, unaligned);
  sum.options.backend = WAVEMM_BACKEND_AUTO;
  std::thread([&] {
    EXPECT_EQ(wavemm_matmul(&sum.problem, &sum.options), WAVEMM_SUCCESS) << wavemm_last_error();
  }).join();
  EXPECT_TRUE(sum.is_right());
}

using GpuDefaults = Defaults;
WAVEMM_INSTANTIATE(GpuDefaults, kCards);

// cudaStreamPerThread, like hipStreamPerThread, is one handle, but a different stream on each
// thread.
TEST_P(GpuDefaults, PerThreadStreamsDoNotShareScratch) {
  constexpr int kThreads = 4, kCalls = 100;
  constexpr std::uintptr_t kStreamPerThread = 2;
  std::deque<Accumulation> sums;
  for (int i = 0; i < kThreads; ++i) sums.emplace_back(*device, *stream, kCalls, unaligned);
  in_threads(kThreads, [&](int thread) {
    sums[thread].options.stream = reinterpret_cast<void*>(kStreamPerThread);
    sums[thread].run(kCalls);
    await_device();
  });
  for (Accumulation& sum : sums) EXPECT_TRUE(sum.is_right());
}

}  // namespace
}  // namespace wavemm::conformance
