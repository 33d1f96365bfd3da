// The library's own declarations of HIP and hipRTC, against AMD's headers.
#include <gtest/gtest.h>

#include "gpu/compilers/rtc.hpp"
#include "gpu/drivers/hip.hpp"
#include "harness/gpu_calls.hpp"
#include "tests/gpu/needs.hpp"
#include "tests/gpu/runtime/same_calls.hpp"

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#define WAVEMM_TEXT(name) #name
#define WAVEMM_EXPANDED(name) WAVEMM_TEXT(name)

namespace wavemm::hip {

// The header has templates of this name too. This hides them, if the function is among them.
using AllocateAsync = hipError_t(void**, size_t, hipMemPool_t, hipStream_t);
extern decltype(*static_cast<AllocateAsync*>(&::hipMallocFromPoolAsync)) hipMallocFromPoolAsync;

namespace {

using namespace gpu;

TEST(HipApi, FunctionsTakeWhatTheHeaderSays) {
  // The header renames a function with a macro when a release gives it a new symbol.
#define WAVEMM_EXPECT_HIP_CALL(name, parameters, cuda, hip) \
  WAVEMM_EXPECT_CALL(name, parameters, hip)                 \
  EXPECT_STREQ(#hip, WAVEMM_EXPANDED(hip));
#define WAVEMM_EXPECT_OWN_CALL(name, parameters, symbol) \
  WAVEMM_EXPECT_CALL(name, parameters, symbol)           \
  EXPECT_STREQ(#symbol, WAVEMM_EXPANDED(symbol));
  WAVEMM_DRIVER_CALLS(WAVEMM_EXPECT_HIP_CALL)
  WAVEMM_HARNESS_CALLS(WAVEMM_EXPECT_HIP_CALL)
  WAVEMM_HIP_CALLS(WAVEMM_EXPECT_OWN_CALL)
  EXPECT_TRUE(same_calls(decltype(harness::GpuCalls::hip_copy){}, decltype(&hipMemcpyAsync){}));
  EXPECT_STREQ(WAVEMM_EXPANDED(hipGetDeviceProperties), "hipGetDevicePropertiesR0600");
}

TEST(HipApi, HiprtcTakesWhatTheHeaderSays) {
#define WAVEMM_EXPECT_RTC_CALL(name, symbol) \
  EXPECT_TRUE(same_calls(decltype(Rtc::Api::name){}, decltype(&(symbol)){})) << #symbol
  WAVEMM_EXPECT_RTC_CALL(error_string, hiprtcGetErrorString);
  WAVEMM_EXPECT_RTC_CALL(create, hiprtcCreateProgram);
  WAVEMM_EXPECT_RTC_CALL(destroy, hiprtcDestroyProgram);
  WAVEMM_EXPECT_RTC_CALL(compile, hiprtcCompileProgram);
  WAVEMM_EXPECT_RTC_CALL(log_size, hiprtcGetProgramLogSize);
  WAVEMM_EXPECT_RTC_CALL(log, hiprtcGetProgramLog);
  WAVEMM_EXPECT_RTC_CALL(code_size, hiprtcGetCodeSize);
  WAVEMM_EXPECT_RTC_CALL(code, hiprtcGetCode);
}

TEST(HipApi, ConstantsEqualTheHeaders) {
  const std::initializer_list<std::pair<int, int>> pairs{
      {kSuccess, hipSuccess},
      {kOutOfMemory, hipErrorOutOfMemory},
      {kCaptureModeRelaxed, hipStreamCaptureModeRelaxed},
      {harness::kCaptureModeGlobal, hipStreamCaptureModeGlobal},
      {harness::GpuCalls::kCopyAnyDirection, hipMemcpyDefault},
      {kStreamNonBlocking, hipStreamNonBlocking},
      {kPoolReleaseThreshold, hipMemPoolAttrReleaseThreshold},
      {kAllocationPinned, hipMemAllocationTypePinned},
      {kLocationDevice, hipMemLocationTypeDevice},
      {kMemoryTypeHost, hipMemoryTypeHost},
      {kMemoryTypeDevice, hipMemoryTypeDevice},
      {kMemoryTypeManaged, hipMemoryTypeManaged},
      {kPointerBufferId, HIP_POINTER_ATTRIBUTE_BUFFER_ID},
      {Rtc::kCompilationFailed, HIPRTC_ERROR_COMPILATION}};
  for (const auto& pair : pairs) {
    EXPECT_EQ(pair.first, pair.second) << "row " << &pair - pairs.begin();
  }
}

TEST(HipApi, StructsAreLaidOutAsTheHeaders) {
#define WAVEMM_EXPECT_FIELD(Ours, ours, Theirs, theirs)      \
  EXPECT_EQ(sizeof(Ours), sizeof(Theirs));                   \
  EXPECT_EQ(offsetof(Ours, ours), offsetof(Theirs, theirs)); \
  EXPECT_EQ(sizeof(std::declval<Ours>().ours), sizeof(std::declval<Theirs>().theirs))
  WAVEMM_EXPECT_FIELD(DeviceProperties, units, hipDeviceProp_t, multiProcessorCount);
  WAVEMM_EXPECT_FIELD(DeviceProperties, l2_bytes, hipDeviceProp_t, l2CacheSize);
  WAVEMM_EXPECT_FIELD(DeviceProperties, arch, hipDeviceProp_t, gcnArchName);
  WAVEMM_EXPECT_FIELD(PointerAttributes, type, hipPointerAttribute_t, type);
  WAVEMM_EXPECT_FIELD(PointerAttributes, device, hipPointerAttribute_t, device);
  WAVEMM_EXPECT_FIELD(PoolProperties, allocation_type, hipMemPoolProps, allocType);
  WAVEMM_EXPECT_FIELD(PoolProperties, location_type, hipMemPoolProps, location.type);
  WAVEMM_EXPECT_FIELD(PoolProperties, location, hipMemPoolProps, location.id);
}

}  // namespace
}  // namespace wavemm::hip
#else
TEST(HipApi, MatchesTheHeader) {
  wavemm::gpu::skip_or_fail("WAVEMM_REQUIRE_HIP",
                            "HIP's headers were not found, so neither these nor the tests on a "
                            "mock of it were built: run scripts/setup.sh amd");
}
#endif
