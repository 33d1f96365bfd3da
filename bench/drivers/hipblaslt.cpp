#include <hipblaslt/hipblaslt.h>

#include "bench/drivers/lt.hpp"
#include "core/formatted.hpp"

namespace wavemm::bench {
namespace {

using harness::Type;

struct HipblasLt {
  using Handle = hipblasLtHandle_t;
  using Stream = hipStream_t;
  using Ranked = hipblasLtMatmulHeuristicResult_t;
  static constexpr auto kDriver = "hipblaslt", kLibrary = "hipBLASLt";
  static constexpr auto kSuccess = HIPBLAS_STATUS_SUCCESS,
                        kInvalidValue = HIPBLAS_STATUS_INVALID_VALUE;
  static constexpr bool kFuses = false, kHasFastSums = false, kHasPointerArrays = false;
  static constexpr auto kTransposeA = HIPBLASLT_MATMUL_DESC_TRANSA;
  static constexpr auto kTransposeB = HIPBLASLT_MATMUL_DESC_TRANSB;
  static constexpr auto kBatchCount = HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT;
  static constexpr auto kBatchStride = HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET;
  static constexpr auto kMostWorkspace = HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES;

  /// fp8 is OCP's, which gfx942 lacks and HIP names from 6.3 on.
  static hipDataType data_type(Type type) {
#if HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 603
    if (facts(type).fp8()) return type == Type::e4m3 ? HIP_R_8F_E4M3 : HIP_R_8F_E5M2;
#endif
    return translated<hipDataType>(kLibrary, type,
                                   {{Type::f16, HIP_R_16F},
                                    {Type::bf16, HIP_R_16BF},
                                    {Type::f32, HIP_R_32F},
                                    {Type::f64, HIP_R_64F},
                                    {Type::i8, HIP_R_8I},
                                    {Type::i32, HIP_R_32I}});
  }

  static hipblasComputeType_t compute_type(const harness::Product& product) {
    // Its alpha and beta are of the compute type, and ours would be f32.
    if (product.compute == Type::i32 && product.d.type != Type::i32) {
      fail(WAVEMM_UNSUPPORTED, "the hipblaslt driver stores integer sums only as i32");
    }
    return translated<hipblasComputeType_t>("hipBLASLt's compute type", product.compute,
                                            {{Type::f32, HIPBLAS_COMPUTE_32F},
                                             {Type::tf32, HIPBLAS_COMPUTE_32F_FAST_TF32},
                                             {Type::f64, HIPBLAS_COMPUTE_64F},
                                             {Type::i32, HIPBLAS_COMPUTE_32I}});
  }

  static hipblasOperation_t operation(char letter) {
    return operation_of(letter, HIPBLAS_OP_N, HIPBLAS_OP_T, HIPBLAS_OP_C);
  }

  static void check(hipblasStatus_t status, const char* action) {
    if (status == kSuccess) return;
    fail(status == HIPBLAS_STATUS_NOT_SUPPORTED ? WAVEMM_UNSUPPORTED : WAVEMM_DEVICE_ERROR,
         "hipBLASLt failed to {}: hipblasStatus_t {}", action, static_cast<int>(status));
  }

  [[nodiscard]] Solution identify(hipblasLtMatmulAlgo_t algorithm, int rank, int count) const {
    const int index = index_of(algorithm);
    return {.plan = formatted("choice={}/{} solution_index={}", rank, count, index),
            .index = index};
  }

  SharedLibrary library =
      open_library(formatted("libhipblaslt.so.{}", HIPBLASLT_VERSION_MAJOR), WAVEMM_PREFIX "/lib");
  WAVEMM_IMPORT_LT(hipblasLt);
  /// hipblaslt_ext::getIndexFromAlgo, which has only a C++ name.
  int (*index_of)(hipblasLtMatmulAlgo_t&) = imported<int(hipblasLtMatmulAlgo_t&)>(
      library, "_ZN13hipblaslt_ext16getIndexFromAlgoER22_hipblasLtMatmulAlgo_t");
};

}  // namespace

std::unique_ptr<Driver> open_hipblaslt(const Venue& venue) {
  return std::make_unique<LtDriver<HipblasLt>>(venue);
}

}  // namespace wavemm::bench
