// The library's own declarations of CUDA's driver API, against NVIDIA's header.
#include <gtest/gtest.h>

#include "gpu/drivers/cuda.hpp"
#include "harness/gpu_calls.hpp"
#include "kernels/arguments.hpp"
#include "tests/gpu/runtime/same_calls.hpp"

#if __has_include(<cuda.h>)
#include <cuda.h>

namespace wavemm::cuda {
namespace {

using namespace gpu;

TEST(CudaApi, FunctionsTakeWhatTheHeaderSays) {
#define WAVEMM_EXPECT_CUDA_CALL(name, parameters, cuda, hip) \
  WAVEMM_EXPECT_CALL(name, parameters, cuda)
  WAVEMM_DRIVER_CALLS(WAVEMM_EXPECT_CUDA_CALL)
  WAVEMM_HARNESS_CALLS(WAVEMM_EXPECT_CUDA_CALL)
  WAVEMM_CUDA_CALLS(WAVEMM_EXPECT_CALL)
  EXPECT_TRUE(same_calls(decltype(harness::GpuCalls::cuda_copy){}, decltype(&cuMemcpyAsync){}));
}

TEST(CudaApi, ConstantsEqualTheHeaders) {
  const std::initializer_list<std::pair<int, int>> pairs{
      {kSuccess, CUDA_SUCCESS},
      {kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY},
      {kMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {kL2CacheSize, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
      {kComputeCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
      {kComputeCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {kPointerMemoryType, CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
      {kPointerIsManaged, CU_POINTER_ATTRIBUTE_IS_MANAGED},
      {kPointerDeviceOrdinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL},
      {kMemoryTypeDevice, CU_MEMORYTYPE_DEVICE},
      {kFunctionMaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
      {kCaptureModeRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED},
      {harness::kCaptureModeGlobal, CU_STREAM_CAPTURE_MODE_GLOBAL},
      {kStreamNonBlocking, CU_STREAM_NON_BLOCKING},
      {kPoolReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD},
      {kAllocationPinned, CU_MEM_ALLOCATION_TYPE_PINNED},
      {kLocationDevice, CU_MEM_LOCATION_TYPE_DEVICE},
      {kLaunchClusterDimension, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION},
      {kLaunchProgrammaticSerialization, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION},
      {kTensorUint8, CU_TENSOR_MAP_DATA_TYPE_UINT8},
      {kTensorTf32, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32},
      {kTensorUint16, CU_TENSOR_MAP_DATA_TYPE_UINT16},
      {kTensorUint32, CU_TENSOR_MAP_DATA_TYPE_UINT32},
      {kTensorSwizzle128, CU_TENSOR_MAP_SWIZZLE_128B},
      {kTensorPromote128, CU_TENSOR_MAP_L2_PROMOTION_L2_128B},
      {kTensorPromote256, CU_TENSOR_MAP_L2_PROMOTION_L2_256B}};
  for (const auto& pair : pairs) {
    EXPECT_EQ(pair.first, pair.second) << "row " << &pair - pairs.begin();
  }
}

TEST(CudaApi, StructsAreLaidOutAsTheHeaders) {
  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, value), offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(sizeof(LaunchConfig), sizeof(CUlaunchConfig));
  EXPECT_EQ(offsetof(LaunchConfig, shared_bytes), offsetof(CUlaunchConfig, sharedMemBytes));
  EXPECT_EQ(offsetof(LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(LaunchConfig, attribute_count), offsetof(CUlaunchConfig, numAttrs));
  EXPECT_EQ(sizeof(PoolProperties), sizeof(CUmemPoolProps));
  EXPECT_EQ(offsetof(PoolProperties, location), offsetof(CUmemPoolProps, location.id));
  EXPECT_EQ(sizeof(kernels::TensorMap), sizeof(CUtensorMap));
}

}  // namespace
}  // namespace wavemm::cuda
#else
TEST(CudaApi, MatchesTheHeader) {
  GTEST_SKIP() << "cuda.h was not found: install the CUDA toolkit";
}
#endif
