// The cublas and cublaslt drivers.
#include <cublasLt.h>

#include <numeric>

#include "bench/drivers/lt.hpp"
#include "core/formatted.hpp"

namespace wavemm::bench {
namespace {

using harness::Type;

/// What cuBLAS and cuBLASLt share.
struct Cuda {
  static SharedLibrary open(const char* stem) {
    return open_library(formatted("{}.so.{}", stem, CUBLAS_VER_MAJOR), WAVEMM_PREFIX "/lib64");
  }

  static cudaDataType_t data_type(Type type) {
    return translated<cudaDataType_t>("cuBLAS", type,
                                      {{Type::f16, CUDA_R_16F},
                                       {Type::bf16, CUDA_R_16BF},
                                       {Type::f32, CUDA_R_32F},
                                       {Type::f64, CUDA_R_64F},
                                       {Type::e4m3, CUDA_R_8F_E4M3},
                                       {Type::e5m2, CUDA_R_8F_E5M2},
                                       {Type::i8, CUDA_R_8I},
                                       {Type::u8, CUDA_R_8U},
                                       {Type::i32, CUDA_R_32I},
                                       {Type::c32, CUDA_C_32F},
                                       {Type::c64, CUDA_C_64F}});
  }

  static cublasComputeType_t compute_type(const harness::Product& product) {
    if (product.math == WAVEMM_MATH_TF32 && part_type(product.a.type) == Type::f32) {
      return CUBLAS_COMPUTE_32F_FAST_TF32;
    }
    if (product.compute == Type::bf16) fail(WAVEMM_UNSUPPORTED, "cuBLAS does not sum in bf16");
    const bool integers_to_floats =
        product.compute == Type::i32 && !facts(product.d.type).integer();
    return translated<cublasComputeType_t>(
        "cuBLAS", integers_to_floats ? Type::f32 : part_type(product.compute),
        {{Type::f16, CUBLAS_COMPUTE_16F},
         {Type::f32, CUBLAS_COMPUTE_32F},
         {Type::f64, CUBLAS_COMPUTE_64F},
         {Type::i32, CUBLAS_COMPUTE_32I}});
  }

  static cublasOperation_t operation(char letter) {
    return operation_of(letter, CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C);
  }

  static void judge(cublasStatus_t status, const char* library, const char* action,
                    const char* (*describe)(cublasStatus_t)) {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    fail(status == CUBLAS_STATUS_NOT_SUPPORTED ? WAVEMM_UNSUPPORTED : WAVEMM_DEVICE_ERROR,
         "{} failed to {}: {}", library, action, describe(status));
  }
};

struct CublasLt : Cuda {
  using Handle = cublasLtHandle_t;
  using Stream = cudaStream_t;
  using Ranked = cublasLtMatmulHeuristicResult_t;
  static constexpr auto kDriver = "cublaslt", kLibrary = "cuBLASLt";
  static constexpr auto kSuccess = CUBLAS_STATUS_SUCCESS,
                        kInvalidValue = CUBLAS_STATUS_INVALID_VALUE;
  static constexpr bool kFuses = true, kHasFastSums = true,
                        kHasPointerArrays = CUBLAS_VERSION >= 120900;
  static constexpr auto kTransposeA = CUBLASLT_MATMUL_DESC_TRANSA;
  static constexpr auto kTransposeB = CUBLASLT_MATMUL_DESC_TRANSB;
  static constexpr auto kBatchCount = CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT;
  static constexpr auto kBatchStride = CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET;
  static constexpr auto kMostWorkspace = CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES;

  void check(cublasStatus_t status, const char* action) const {
    judge(status, kLibrary, action, describe);
  }

  void set_math(const Owned<cublasLtMatmulDesc_t>& description,
                const harness::Product& product) const {
    if (product.math != WAVEMM_MATH_FAST_SUMS || !facts(product.a.type).fp8()) return;
    set(*this, set_in_operation, description, CUBLASLT_MATMUL_DESC_FAST_ACCUM, std::int8_t{1});
  }

  /// The fusion is of the transposed product.
  void set_fusion(const Owned<cublasLtMatmulDesc_t>& description,
                  const harness::Fusion& fusion) const {
    using harness::Extra;
    const harness::Steps& steps = fusion.steps;
    const bool relu = steps.activation == WAVEMM_RELU, gelu = steps.activation == WAVEMM_GELU_TANH;
    if (steps.gated || steps.before || steps.bias_along_m || steps.zeros || steps.invariant ||
        steps.grouping != WAVEMM_NO_GROUPS ||
        (steps.activation != WAVEMM_NO_ACTIVATION && !relu && !gelu) ||
        (fusion.has(Extra::b_scales) && fusion[Extra::b_scales].type != Type::f32)) {
      fail(WAVEMM_UNSUPPORTED,
           "the cublaslt driver fuses only a bias along m, relu, gelu, f32 scales and amaxD");
    }
    const auto put = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
      set(*this, set_in_operation, description, attribute, value);
    };
    const unsigned flags = (steps.bias ? CUBLASLT_EPILOGUE_BIAS : 0) |
                           (relu ? CUBLASLT_EPILOGUE_RELU : 0) |
                           (gelu ? CUBLASLT_EPILOGUE_GELU : 0);
    if (flags != 0) put(CUBLASLT_MATMUL_DESC_EPILOGUE, flags);
    if (steps.bias) put(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, data_type(*steps.bias));
    for (const auto& [extra, attribute] :
         {std::pair{Extra::bias, CUBLASLT_MATMUL_DESC_BIAS_POINTER},
          {Extra::b_scales, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER},
          {Extra::a_scales, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER},
          {Extra::scale, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER},
          {Extra::amax, CUBLASLT_MATMUL_DESC_AMAX_D_POINTER}}) {
      if (fusion.has(extra)) put(attribute, fusion[extra].data);
    }
    for (const bool of_a : {true, false}) {
      const auto block = (of_a ? steps.b_scales : steps.a_scales).value_or(harness::ScaleBlock{});
      if (block == harness::ScaleBlock{}) continue;
#if CUBLAS_VERSION >= 120900
      const auto attribute =
          of_a ? CUBLASLT_MATMUL_DESC_A_SCALE_MODE : CUBLASLT_MATMUL_DESC_B_SCALE_MODE;
      const auto* mode = std::ranges::find(kScaleModes, block, &ScaleMode::first);
      if (mode != kScaleModes.end()) {
        put(attribute, mode->second);
        continue;
      }
#endif
      fail(WAVEMM_UNSUPPORTED, "this cuBLASLt has no scales in blocks of {}x{}", block.lines,
           block.k);
    }
  }

#if CUBLAS_VERSION >= 120900
  using ScaleMode = std::pair<harness::ScaleBlock, cublasLtMatmulMatrixScale_t>;
  static constexpr std::array kScaleModes{
      ScaleMode{{1, 0}, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F},
      ScaleMode{{1, 128}, CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F},
      ScaleMode{{128, 128}, CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F}};
#endif

  void use_pointer_arrays([[maybe_unused]] std::span<const Owned<cublasLtMatrixLayout_t>> layouts,
                          const Owned<cublasLtMatmulPreference_t>& preference,
                          const Gemm& gemm) const {
#if CUBLAS_VERSION >= 120900
    for (const auto& layout : layouts) {
      set(*this, set_in_layout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_MODE,
          std::uint32_t{CUBLASLT_BATCH_MODE_POINTER_ARRAY});
    }
#endif
    // It cannot see the addresses in an array, and would assume the best of them.
    for (const auto& [attribute, matrix] :
         {std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, gemm.a},
          {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, gemm.b},
          {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, gemm.c},
          {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, gemm.d}}) {
      const auto bytes =
          std::gcd(matrix.batch_stride * facts(matrix.type).bytes, harness::kBufferAlignment);
      set(*this, set_in_preference, preference, attribute, static_cast<std::uint32_t>(bytes));
    }
  }

  /// The numbers are those of the enumerations in cublasLt.h.
  [[nodiscard]] Solution identify(const cublasLtMatmulAlgo_t& algorithm, int rank,
                                  int count) const {
    const auto get = [&]<class Value>(cublasLtMatmulAlgoConfigAttributes_t attribute, Value value) {
      std::size_t written = 0;
      check(get_from_algorithm(&algorithm, attribute, &value, sizeof(value), &written),
            "describe an algorithm");
      return value;
    };
    return {
        .plan = formatted(
            "choice={}/{} algo={} tile={} stages={} cluster={} splitk={} reduction={} custom={}",
            rank, count, get(CUBLASLT_ALGO_CONFIG_ID, 0), get(CUBLASLT_ALGO_CONFIG_TILE_ID, 0U),
            get(CUBLASLT_ALGO_CONFIG_STAGES_ID, 0U),
            get(CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID, std::uint16_t{}),
            get(CUBLASLT_ALGO_CONFIG_SPLITK_NUM, 0), get(CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, 0U),
            get(CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION, 0U)),
        .index = rank};
  }

  SharedLibrary library = open("libcublasLt");
  WAVEMM_IMPORT_LT(cublasLt);
  WAVEMM_IMPORT(describe, cublasLtGetStatusString);
  WAVEMM_IMPORT(get_from_algorithm, cublasLtMatmulAlgoConfigGetAttribute);
};

struct Cublas : Cuda {
  void check(cublasStatus_t status, const char* action) const {
    judge(status, "cuBLAS", action, describe);
  }

  SharedLibrary library = open("libcublas");
  WAVEMM_IMPORT(create, cublasCreate_v2);
  WAVEMM_IMPORT(destroy, cublasDestroy_v2);
  WAVEMM_IMPORT(describe, cublasGetStatusString);
  WAVEMM_IMPORT(set_stream, cublasSetStream_v2);
  WAVEMM_IMPORT(set_workspace, cublasSetWorkspace_v2);
  WAVEMM_IMPORT(single, cublasGemmEx_64);
  WAVEMM_IMPORT(strided, cublasGemmStridedBatchedEx_64);
  WAVEMM_IMPORT(listed, cublasGemmBatchedEx_64);
};

class CublasDriver final : public Driver {
 public:
  explicit CublasDriver(const Venue& venue)
      : workspace_(venue.device.allocate(Tuning::kMostWorkspace)) {
    // In this order, for setting the stream forgets the workspace.
    api_.check(api_.set_stream(handle_.get(), static_cast<cudaStream_t>(venue.stream.handle())),
               "set the stream");
    api_.check(api_.set_workspace(handle_.get(), workspace_.get(), Tuning::kMostWorkspace),
               "set the workspace");
  }

  [[nodiscard]] std::string name() const override { return "cublas"; }
  [[nodiscard]] bool works_in_place() const override { return true; }

  [[nodiscard]] std::vector<Solution> prepare(const Request& request) override {
    const Gemm it(*request.test);
    if (facts(it.a.type).fp8()) fail(WAVEMM_UNSUPPORTED, "cuBLAS has fp8 only in cuBLASLt");
    const auto call = [this, it, compute = Cuda::compute_type(request.test->product),
                       a = Cuda::data_type(it.a.type), b = Cuda::data_type(it.b.type),
                       d = Cuda::data_type(it.d.type)](const Addresses& at) {
      const auto run = [&](auto gemm, auto... rest) {
        api_.check(gemm(handle_.get(), Cuda::operation(it.op_a), Cuda::operation(it.op_b), it.m,
                        it.n, it.k, &it.alpha, rest..., compute, CUBLAS_GEMM_DEFAULT),
                   "multiply");
      };
      const std::int64_t lda = it.a.col_stride, ldb = it.b.col_stride, ldd = it.d.col_stride;
      if (it.pointer_arrays) {
        run(api_.listed, static_cast<void**>(at.a), a, lda, static_cast<void**>(at.b), b, ldb,
            &it.beta, static_cast<void**>(at.d), d, ldd, it.batches);
      } else if (it.batches > 1) {
        run(api_.strided, at.a, a, lda, it.a.batch_stride, at.b, b, ldb, it.b.batch_stride,
            &it.beta, at.d, d, ldd, it.d.batch_stride, it.batches);
      } else {
        run(api_.single, at.a, a, lda, at.b, b, ldb, &it.beta, at.d, d, ldd);
      }
    };
    const char* form = it.pointer_arrays ? "Batched" : it.batches > 1 ? "StridedBatched" : "";
    return {{formatted("cublasGemm{}Ex", form), call}};
  }

 private:
  Cublas api_;
  harness::Buffer workspace_;
  Owned<cublasHandle_t> handle_ = make(api_, api_.destroy, api_.create);
};

}  // namespace

std::unique_ptr<Driver> open_cublas(const Venue& venue) {
  return std::make_unique<CublasDriver>(venue);
}

std::unique_ptr<Driver> open_cublaslt(const Venue& venue) {
  return std::make_unique<LtDriver<CublasLt>>(venue);
}

}  // namespace wavemm::bench
