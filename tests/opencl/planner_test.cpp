#include "opencl/planner.hpp"

#include <gmock/gmock.h>

#include "tests/api/fails_with.hpp"

namespace wavemm::opencl {
namespace {

Problem dense(std::int64_t m, std::int64_t n, std::int64_t k, Type type) {
  return {m,
          n,
          k,
          1,
          {nullptr, type, k, 1},
          {nullptr, type, n, 1},
          {.type = type},
          {nullptr, type, n, 1}};
}

TEST(OpenclPlanner, AnyDeviceHasValidPlansForAnySize) {
  for (const Facts& facts : {Facts{.has_f64 = true, .units = 132},
                             Facts{.has_f64 = true, .most_items = 64, .local_bytes = 16 << 10},
                             Facts{.is_cpu = true, .has_f64 = true, .vector_bytes = 32}}) {
    for (const Type type : {Type::f16, Type::f64}) {
      for (const std::int64_t side : {1, 100, 50'000}) {
        for (const std::int64_t k : {0, 7, 3'000'000}) {
          const Problem problem = dense(side, 3 * side, k, type);
          for (const Plan& plan : plans_for(facts, problem)) {
            EXPECT_NO_THROW(check_plan(facts, problem, plan)) << to_string(plan);
          }
        }
      }
    }
  }
}

TEST(OpenclPlanner, OnlyAnIdleDeviceSplitsK) {
  const Facts facts{.units = 64};
  EXPECT_GT(plans_for(facts, dense(32, 32, 1 << 20, Type::f32)).front().split_k, 16);
  EXPECT_EQ(plans_for(facts, dense(8192, 8192, 8192, Type::f32)).front().split_k, 1);
}

TEST(OpenclPlanner, WhatTheKernelLacksIsNamed) {
  EXPECT_THAT([] { check_supported({}, dense(4, 4, 4, Type::f64)); },
              FailsWith(WAVEMM_UNSUPPORTED, "no f64"));
  EXPECT_THAT([] { check_supported({}, dense(4, 4, 4, Type::c32)); },
              FailsWith(WAVEMM_UNSUPPORTED, "not c32"));
}

}  // namespace
}  // namespace wavemm::opencl
