// The library's own declarations of OpenCL, against Khronos's header.
#include "opencl/api.hpp"

#include "tests/gpu/needs.hpp"
#include "tests/gpu/runtime/same_calls.hpp"

#if __has_include(<CL/cl.h>)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#endif

namespace wavemm::opencl {
namespace {

TEST(OpenclApi, IsAsTheHeaderSays) {
#ifdef CL_VERSION_1_2
// NOLINTBEGIN(bugprone-macro-parentheses): names.
#define WAVEMM_EXPECT_VALUE(name, value, theirs) EXPECT_EQ(name, CL_##theirs) << #name;
#define WAVEMM_EXPECT_FUNCTION(name, result, parameters, symbol) \
  EXPECT_TRUE(same_calls(decltype(Api::name){}, decltype(&symbol){})) << #symbol;
  // NOLINTEND(bugprone-macro-parentheses)
  WAVEMM_OPENCL_CONSTANTS(WAVEMM_EXPECT_VALUE)
  WAVEMM_OPENCL_CALLS(WAVEMM_EXPECT_FUNCTION)
#else
  gpu::skip_or_fail("WAVEMM_REQUIRE_OPENCL", "no CL/cl.h");
#endif
}

}  // namespace
}  // namespace wavemm::opencl
