// The check of matrix instructions on a GPU that wavemm has not been proven on.
#include <thread>

#include "tests/gpu/runtime/on_mock_hip.hpp"

namespace wavemm::gpu {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class SelfCheck : public OnMockHip {
 protected:
  /// What two products write to standard error.
  static std::string complaints() {
    testing::internal::CaptureStderr();
    Product().run();
    Product().run();
    return testing::internal::GetCapturedStderr();
  }

  static bool used_fma() { return hip().launches.at(0).kernel.find("_fma") != std::string::npos; }
};

TEST_F(SelfCheck, APassIsSilentAndRememberedUntilTheDriverChanges) {
  in_a_process([] {
    EXPECT_EQ(complaints(), "");
    ASSERT_EQ(hip().self_checks.size(), 1);
    EXPECT_EQ(hip().self_checks[0].threads, 32);
    EXPECT_FALSE(used_fma());
  });
  in_a_process([] {
    EXPECT_EQ(complaints(), "");
    EXPECT_THAT(hip().self_checks, IsEmpty());
    EXPECT_FALSE(used_fma());
  });
  in_a_process([] {
    ++hip().version;
    Product().run();
    EXPECT_EQ(hip().self_checks.size(), 1);
  });
}

TEST_F(SelfCheck, OneWrongLaneIsReportedOnceInEachProcessAndLeadsToFma) {
  for (const bool remembered : {false, true}) {
    in_a_process([&] {
      hip().wrong_lanes = remembered ? 0 : 1;
      const std::string text = complaints();
      EXPECT_THAT(text, HasSubstr("1 of 32 lanes were wrong"));
      EXPECT_EQ(std::ranges::count(text, '\n'), 1);
      EXPECT_EQ(hip().self_checks.size(), remembered ? 0 : 1);
      EXPECT_TRUE(used_fma());
    });
  }
}

TEST_F(SelfCheck, AFailureBarsTheCallersPlansButNotOtherTypes) {
  in_a_process([] {
    const Product product;
    const std::string plan = plans(product.a, product.b, product.d).at(0).text;
    hip().wrong_lanes = 32;
    EXPECT_THAT([&] { product.run({.plan = plan.c_str(), .sum_type = WAVEMM_F16}); },
                testing::ThrowsMessage<Error>(HasSubstr("fma")));
    EXPECT_EQ(hip().self_checks.size(), 2);
    product.run({.plan = plan.c_str()});
    EXPECT_FALSE(used_fma());
  });
}

TEST_F(SelfCheck, AGpuWithNoMatrixUnitHasNone) {
  in_a_process([] {
    hip().gpus = {{"gfx1030"}};
    EXPECT_EQ(complaints(), "");
    EXPECT_THAT(hip().self_checks, IsEmpty());
    EXPECT_THAT(hip().launches, Not(IsEmpty()));
  });
}

TEST_F(SelfCheck, ManyThreadsRunItOnce) {
  in_a_process([] {
    const Product product;
    {
      std::array<std::jthread, 8> threads;
      for (std::jthread& thread : threads) thread = std::jthread([&] { product.run(); });
    }
    EXPECT_EQ(hip().self_checks.size(), 1);
    EXPECT_EQ(hip().launches.size(), 16);
  });
}

TEST_F(SelfCheck, AFullMemoryIsNotRemembered) {
  in_a_process([] {
    hip().pools_are_full = true;
    EXPECT_THAT([] { Product().run(); }, FailsWith(WAVEMM_OUT_OF_MEMORY, "HIP failed"));
    hip().pools_are_full = false;
    EXPECT_EQ(complaints(), "");
    EXPECT_EQ(hip().self_checks.size(), 1);
    EXPECT_FALSE(used_fma());
  });
}

class SelfCheckByClang : public SelfCheck {
 protected:
  void SetUp() override { need_compiler("gfx1100", clang_for); }
};

TEST_F(SelfCheckByClang, AKernelThatDoesNotCompileFailsIt) {
  in_a_process([] {
    unsetenv("WAVEMM_HIPRTC");
    setenv("WAVEMM_CLANG", "clang++-22", 0);
    setenv("CCC_OVERRIDE_OPTIONS", "#+-DSelfCheck=0", 1);  // Clang adds this option.
    EXPECT_THAT(complaints(), HasSubstr("could not compile"));
    EXPECT_THAT(hip().self_checks, IsEmpty());
    EXPECT_TRUE(used_fma());
  });
}

}  // namespace
}  // namespace wavemm::gpu
