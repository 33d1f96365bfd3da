#include "core/plan_cache.hpp"

#include <gtest/gtest.h>

#include <array>

namespace wavemm {
namespace {

/// Offers a plan that needs 100 bytes and one that needs none. Both record m and A's alignment.
class CountingDevice final : public Device {
 public:
  [[nodiscard]] std::vector<Plan> plans(const Problem& problem) const override {
    ++asked;
    const int m = static_cast<int>(problem.m);
    const int skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(problem.a.data) % 16);
    return {{.tile_m = m, .band = skew, .split_k = 100}, {.tile_m = m, .band = skew}};
  }
  void check(const Problem& /*problem*/, const Plan& /*plan*/) const override {}
  [[nodiscard]] std::size_t workspace_bytes(const Problem& /*problem*/,
                                            const Plan& plan) const override {
    return plan.split_k;
  }
  void prepare(const Problem& /*problem*/, const Plan& /*plan*/) override {}
  void run(const Problem& /*problem*/, const Plan& /*plan*/,
           const Resources& /*resources*/) override {}
  void copy(const Problem& /*copy*/, void* /*stream*/) override {}
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  mutable int asked = 0;

 private:
  DeviceInfo info_;
};

alignas(16) std::array<float, 8> memory;

Problem problem_of(std::int64_t m, int offset = 0) {
  return {.m = m, .n = 2, .k = 2, .batches = 1, .a = {.data = &memory.at(offset)}};
}

TEST(PlanCache, AsksOnceForAShapeAndAlignment) {
  static const CountingDevice device;
  Problem scaled = problem_of(5, 4);
  scaled.alpha = 3;
  EXPECT_EQ(default_plan(device, problem_of(5), kAnyWorkspace).band, 0);
  EXPECT_EQ(default_plan(device, scaled, kAnyWorkspace).band, 0);
  EXPECT_EQ(device.asked, 1);
  EXPECT_EQ(default_plan(device, problem_of(5, 1), kAnyWorkspace).band, 4);
}

TEST(PlanCache, KeepsToTheWorkspace) {
  static const CountingDevice device;
  EXPECT_EQ(default_plan(device, problem_of(5), 100).split_k, 100);
  EXPECT_EQ(default_plan(device, problem_of(5), 99).split_k, 0);
}

TEST(PlanCache, StaysRightPastItsCapacity) {
  static const CountingDevice device;
  for (int pass = 0; pass < 2; ++pass) {
    for (int m = 1; m <= 5000; ++m) ASSERT_EQ(default_plan(device, problem_of(m), 0).tile_m, m);
  }
  EXPECT_GT(device.asked, 5000);
}

}  // namespace
}  // namespace wavemm
