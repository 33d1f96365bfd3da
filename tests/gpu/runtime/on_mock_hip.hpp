#pragma once

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <hip/hip_runtime_api.h>

#include <functional>

#include "gpu/compilers/workshop.hpp"
#include "tests/api/fails_with.hpp"
#include "tests/conformance/child.hpp"
#include "tests/gpu/needs.hpp"
#include "tests/gpu/runtime/mock_hip.hpp"

/// One of the mock's functions, which is loaded privately, as PyTorch loads its HIP.
#define WAVEMM_HIP(function) \
  reinterpret_cast<decltype(&(function))>(dlsym(dlopen(WAVEMM_MOCK_HIP, RTLD_NOW), #function))

namespace wavemm::gpu {

/// A small output with a deep k, so that the default plan needs scratch.
struct Product {
  static constexpr std::int64_t kM = 16, kN = 16, kK = 8192;

  static f16* allocate(std::int64_t elements) {
    void* memory = nullptr;
    EXPECT_EQ(WAVEMM_HIP(hipMalloc)(&memory, elements * sizeof(f16)), hipSuccess);
    return static_cast<f16*>(memory);
  }

  void run(const Options& options = {}) const { matmul(a, b, d, options); }

  View<f16> a = row_major(allocate(kM * kK), kM, kK);
  View<f16> b = col_major(allocate(kK * kN), kK, kN);
  View<f16> d = row_major(allocate(kM * kN), kM, kN);
};

/// Each test has an empty kernel cache, and does its work in processes that start with no HIP.
class OnMockHip : public testing::Test {
 protected:
  void SetUp() override { need_compiler("gfx1100"); }

  /// Loads the mock.
  static mock::State& hip() {
    using mock::mock_hip_state;
    return *WAVEMM_HIP(mock_hip_state)();
  }

  void in_a_process(const std::function<void()>& body) const {
    EXPECT_TRUE(conformance::Child::forked([&] {
                  setenv("WAVEMM_CACHE_DIR", cache_.folder().c_str(), 1);
                  body();
                  EXPECT_THAT(hip().misuses, testing::IsEmpty());
                  EXPECT_EQ(hip().scratch_held, 0);
                  EXPECT_EQ(WAVEMM_HIP(hipGetLastError)(), hipSuccess);
                }).succeeds());
  }

  [[nodiscard]] std::ptrdiff_t files_in_the_cache() const {
    return std::distance(std::filesystem::directory_iterator(cache_.folder()), {});
  }

 private:
  Workshop cache_;
};

}  // namespace wavemm::gpu
