#include <cublasLt.h>

#include <array>
#include <limits>
#include <type_traits>

#include "bench/drivers/driver.hpp"
#include "core/error.hpp"
#include "core/shared_library.hpp"

namespace wavemm::bench {
namespace {

using harness::Type;

constexpr std::uint64_t kWorkspaceBytes = 128 << 20;

// X(name after "cublasLt")
#define WAVEMM_CUBLASLT_FUNCTIONS(X) \
  X(Create)                          \
  X(Destroy)                         \
  X(GetStatusString)                 \
  X(Matmul)                          \
  X(MatmulAlgoConfigGetAttribute)    \
  X(MatmulAlgoGetHeuristic)          \
  X(MatmulDescCreate)                \
  X(MatmulDescDestroy)               \
  X(MatmulDescSetAttribute)          \
  X(MatmulPreferenceCreate)          \
  X(MatmulPreferenceDestroy)         \
  X(MatmulPreferenceSetAttribute)    \
  X(MatrixLayoutCreate)              \
  X(MatrixLayoutDestroy)             \
  X(MatrixLayoutSetAttribute)

struct Functions {
  Functions() {
    const std::string file = fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR);
    const SharedLibrary library(std::array{file, WAVEMM_CUDA_LIBRARY_DIR "/" + file},
                                "no usable cuBLASLt: put " + file + " on LD_LIBRARY_PATH");
#define WAVEMM_BIND(name) library.bind(name, "cublasLt" #name);
    WAVEMM_CUBLASLT_FUNCTIONS(WAVEMM_BIND)
#undef WAVEMM_BIND
  }

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration.
#define WAVEMM_DECLARE(name) decltype(&cublasLt##name) name = nullptr;
  WAVEMM_CUBLASLT_FUNCTIONS(WAVEMM_DECLARE)
#undef WAVEMM_DECLARE
};

const Functions& lt() {
  static const Functions functions;
  return functions;
}

void check(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_NOT_SUPPORTED ? WAVEMM_UNSUPPORTED : WAVEMM_DEVICE_ERROR,
       "cuBLASLt failed to {}: {}", action, lt().GetStatusString(status));
}

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Owns what `create(&handle, arguments...)` makes.
template <class Handle, class Create, class... Arguments>
Owned<Handle> make(cublasStatus_t (*destroy)(Handle), Create create, Arguments... arguments) {
  Handle handle = nullptr;
  check(create(&handle, arguments...), "create a handle");
  return {handle, destroy};
}

template <class Set, class Object, class Attribute, class Value>
void set(Set setter, const Object& object, Attribute attribute, Value value) {
  check(setter(object.get(), attribute, &value, sizeof(value)), "set an attribute");
}

cudaDataType_t data_type(Type type) {
  // In the order of Type's values.
  constexpr std::array kDataTypes{
      CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_64F, CUDA_R_8F_E4M3, CUDA_R_8F_E5M2, CUDA_R_8I,
      CUDA_R_32I, CUDA_R_32F,  CUDA_R_8U,  CUDA_R_4I,  CUDA_C_32F,     CUDA_C_64F};
  static_assert(kDataTypes.size() == harness::kTypeFacts.size());
  return kDataTypes[static_cast<std::size_t>(type)];
}

cublasComputeType_t compute_type(Type type) {
  switch (type) {
    case Type::f16:
      return CUBLAS_COMPUTE_16F;
    case Type::f32:
      return CUBLAS_COMPUTE_32F;
    case Type::f64:
      return CUBLAS_COMPUTE_64F;
    case Type::i32:
      return CUBLAS_COMPUTE_32I;
    case Type::tf32:
      return CUBLAS_COMPUTE_32F_FAST_TF32;
    default:
      fail(WAVEMM_UNSUPPORTED, "cuBLASLt does not sum in {}", facts(type).name);
  }
}

Owned<cublasLtMatrixLayout_t> layout_of(const harness::Matrix& matrix, bool transposed = false) {
  if (matrix.batches > std::numeric_limits<std::int32_t>::max()) {
    fail(WAVEMM_UNSUPPORTED, "cuBLASLt takes fewer than 2^31 matrices");
  }
  const harness::Matrix stored = transposed ? matrix.transposed() : matrix;
  auto layout = make(lt().MatrixLayoutDestroy, lt().MatrixLayoutCreate, data_type(stored.type),
                     stored.rows, stored.cols, stored.col_stride);
  if (stored.batches > 1) {
    set(lt().MatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
        static_cast<std::int32_t>(stored.batches));
    set(lt().MatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
        stored.batch_stride);
  }
  return layout;
}

/// A case, as cuBLASLt wants it.
struct Description {
  explicit Description(const Case& test)
      : operation(make(lt().MatmulDescDestroy, lt().MatmulDescCreate,
                       compute_type(test.product.compute), data_type(test.product.compute))),
        a(layout_of(test.product.a, test.transpose_a)),
        b(layout_of(test.product.b, test.transpose_b)),
        c(layout_of(test.product.c)),
        d(layout_of(test.product.d)) {
    set(lt().MatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_TRANSA,
        test.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(lt().MatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_TRANSB,
        test.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N);
    store(test.product.compute, &alpha, test.product.alpha);
    store(test.product.compute, &beta, test.product.beta);
  }

  Owned<cublasLtMatmulDesc_t> operation;
  Owned<cublasLtMatrixLayout_t> a, b, c, d;
  std::uint64_t alpha = 0, beta = 0;  ///< Room for a value of the compute type.
};

/// The numbers are those of the enumerations in cublasLt.h.
std::string describe(const cublasLtMatmulAlgo_t& algorithm) {
  const auto get = [&]<class Value>(cublasLtMatmulAlgoConfigAttributes_t attribute, Value value) {
    std::size_t written = 0;
    check(lt().MatmulAlgoConfigGetAttribute(&algorithm, attribute, &value, sizeof(value), &written),
          "describe an algorithm");
    return value;
  };
  return fmt::format("algo={} tile={} stages={} cluster={} splitk={} reduction={} custom={}",
                     get(CUBLASLT_ALGO_CONFIG_ID, 0), get(CUBLASLT_ALGO_CONFIG_TILE_ID, 0U),
                     get(CUBLASLT_ALGO_CONFIG_STAGES_ID, 0U),
                     get(CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID, std::uint16_t{}),
                     get(CUBLASLT_ALGO_CONFIG_SPLITK_NUM, 0),
                     get(CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, 0U),
                     get(CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION, 0U));
}

class CublasLtDriver final : public Driver {
 public:
  CublasLtDriver(const harness::Device& device, const harness::Stream& stream)
      : stream_(static_cast<cudaStream_t>(stream.handle())),
        workspace_(device.allocate(kWorkspaceBytes)) {
    set(lt().MatmulPreferenceSetAttribute, preference_, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
        kWorkspaceBytes);
  }

  [[nodiscard]] std::string name() const override { return "cublaslt"; }

  void call_unprepared(const Request& request) override {
    solutions(*request.test, 1).front().call(request.at);
  }

  [[nodiscard]] std::vector<Solution> prepare(const Request& request) override {
    return solutions(*request.test, request.test->requested_solutions);
  }

 private:
  [[nodiscard]] std::vector<Solution> solutions(const Case& test, int wanted) const {
    const Description it(test);
    std::vector<cublasLtMatmulHeuristicResult_t> results(wanted);
    int count = 0;
    const cublasStatus_t status = lt().MatmulAlgoGetHeuristic(
        handle_.get(), it.operation.get(), it.a.get(), it.b.get(), it.c.get(), it.d.get(),
        preference_.get(), wanted, results.data(), &count);
    // The sizes are valid, so an invalid value is a mix of types that it lacks.
    if (status != CUBLAS_STATUS_INVALID_VALUE) check(status, "choose an algorithm");

    std::vector<Solution> found;
    for (int i = 0; i < count; ++i) {
      if (results[i].state != CUBLAS_STATUS_SUCCESS) continue;
      const auto call = [this, it, algorithm = results[i].algo](const Addresses& at) {
        check(lt().Matmul(handle_.get(), it.operation.get(), &it.alpha, at.a, it.a.get(), at.b,
                          it.b.get(), &it.beta, at.c, it.c.get(), at.d, it.d.get(), &algorithm,
                          workspace_.get(), kWorkspaceBytes, stream_),
              "multiply");
      };
      found.push_back(
          {fmt::format("choice={}/{} {}", i + 1, count, describe(results[i].algo)), call});
    }
    if (found.empty()) fail(WAVEMM_UNSUPPORTED, "cuBLASLt has no algorithm for this case");
    return found;
  }

  cudaStream_t stream_;
  harness::Buffer workspace_;
  Owned<cublasLtHandle_t> handle_ = make(lt().Destroy, lt().Create);
  Owned<cublasLtMatmulPreference_t> preference_ =
      make(lt().MatmulPreferenceDestroy, lt().MatmulPreferenceCreate);
};

}  // namespace

std::unique_ptr<Driver> open_cublaslt(const harness::Device& device,
                                      const harness::Stream& stream) {
  if (device.info().backend != WAVEMM_BACKEND_CUDA) {
    fail(WAVEMM_UNAVAILABLE, "the cublaslt driver needs an NVIDIA GPU, not {}; see --info",
         device.info().name);
  }
  return std::make_unique<CublasLtDriver>(device, stream);
}

}  // namespace wavemm::bench
