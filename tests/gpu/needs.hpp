// Tests skip for want of a tool, unless WAVEMM_REQUIRE_NVRTC or WAVEMM_REQUIRE_HIP says it is
// there.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "core/environment.hpp"
#include "gpu/compilers/compiler.hpp"

namespace wavemm::gpu {

/// Ends a test from its SetUp().
inline void skip_or_fail(const char* required_by, const std::string& reason) {
  if (environment(required_by) == "1") FAIL() << reason;
  GTEST_SKIP() << reason;
}

/// For SetUp(). `find` is compiler_for, hiprtc_for or clang_for.
inline void need_compiler(const std::string& arch,
                          const Compiler& (*find)(const Target&) = compiler_for) {
  const Target target = Target::parse(arch);
  try {
    find(target);
  } catch (const Error& error) {
    skip_or_fail(target.is_nvidia() ? "WAVEMM_REQUIRE_NVRTC" : "WAVEMM_REQUIRE_HIP", error.what());
  }
}

inline std::string arch_as_test_name(const testing::TestParamInfo<std::string>& test) {
  std::string name = test.param;
  std::ranges::replace(name, ':', '_');
  return name;
}

}  // namespace wavemm::gpu
