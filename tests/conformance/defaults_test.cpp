// Calls that leave the back end, the stream or the thread's context to the library.
#include <array>
#include <thread>

#include "core/shared_library.hpp"
#include "tests/conformance/accumulation.hpp"
#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

class Defaults : public OnBackend {
 protected:
  /// Waits for every stream, for the harness has no handle on the default ones.
  static void await_device() {
    if (GetParam() != WAVEMM_BACKEND_CUDA) return;
    int (*synchronize)() = nullptr;
    SharedLibrary(std::array<std::string, 1>{"libcuda.so.1"}, "the NVIDIA driver is missing")
        .bind(synchronize, "cuCtxSynchronize");
    ASSERT_EQ(synchronize(), 0);
  }
};
WAVEMM_INSTANTIATE(Defaults, kAllBackends);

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

using CudaDefaults = Defaults;
INSTANTIATE_TEST_SUITE_P(, CudaDefaults, testing::Values(WAVEMM_BACKEND_CUDA), backend_name);

// cudaStreamPerThread is one handle, but a different stream on each thread.
TEST_P(CudaDefaults, PerThreadStreamsDoNotShareScratch) {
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
