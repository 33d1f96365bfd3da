// Listing solutions is a "beta" feature of rocBLAS.
#define ROCBLAS_BETA_FEATURES_API
#define ROCBLAS_NO_DEPRECATED_WARNINGS
#include <rocblas/rocblas.h>

#include "bench/drivers/peer.hpp"
#include "core/formatted.hpp"

namespace wavemm::bench {
namespace {

using harness::Type;

/// The three forms of one routine.
template <class Single, class Listed, class Strided>
struct Forms {
  Single single;
  Listed listed;
  Strided strided;
};

struct Rocblas {
  void check(rocblas_status status, const char* action) const {
    if (status == rocblas_status_success || status == rocblas_status_perf_degraded) return;
    fail(status == rocblas_status_not_implemented ? WAVEMM_UNSUPPORTED : WAVEMM_DEVICE_ERROR,
         "rocBLAS failed to {}: {}", action, describe(status));
  }

  SharedLibrary library =
      open_library(formatted("librocblas.so.{}", ROCBLAS_VERSION_MAJOR), WAVEMM_PREFIX "/lib");
  WAVEMM_IMPORT(create, rocblas_create_handle);
  WAVEMM_IMPORT(destroy, rocblas_destroy_handle);
  WAVEMM_IMPORT(describe, rocblas_status_to_string);
  WAVEMM_IMPORT(set_stream, rocblas_set_stream);
  WAVEMM_IMPORT(set_workspace, rocblas_set_workspace);
  WAVEMM_IMPORT(set_math, rocblas_set_math_mode);
  WAVEMM_IMPORT(get_atomics, rocblas_get_atomics_mode);
  WAVEMM_IMPORT(set_atomics, rocblas_set_atomics_mode);
  WAVEMM_IMPORT(multiply_single, rocblas_gemm_ex);
  WAVEMM_IMPORT(multiply_listed, rocblas_gemm_batched_ex);
  WAVEMM_IMPORT(multiply_strided, rocblas_gemm_strided_batched_ex);
  WAVEMM_IMPORT(list_single, rocblas_gemm_ex_get_solutions);
  WAVEMM_IMPORT(list_listed, rocblas_gemm_batched_ex_get_solutions);
  WAVEMM_IMPORT(list_strided, rocblas_gemm_strided_batched_ex_get_solutions);
};

rocblas_datatype data_type(Type type) {
  return translated<rocblas_datatype>("rocBLAS", type,
                                      {{Type::f16, rocblas_datatype_f16_r},
                                       {Type::bf16, rocblas_datatype_bf16_r},
                                       {Type::f32, rocblas_datatype_f32_r},
                                       {Type::f64, rocblas_datatype_f64_r},
                                       {Type::i8, rocblas_datatype_i8_r},
                                       {Type::i32, rocblas_datatype_i32_r},
                                       {Type::c32, rocblas_datatype_f32_c},
                                       {Type::c64, rocblas_datatype_f64_c}});
}

/// Calls the form that suits the case. All end in the compute type and then `rest`.
template <class AnyForms, class... Rest>
rocblas_status call_form(const AnyForms& forms, rocblas_handle handle, const Gemm& it,
                         const Addresses& at, Rest... rest) {
  const auto run = [&](auto routine, auto... operands) {
    const auto operation = [](char letter) {
      return operation_of(letter, rocblas_operation_none, rocblas_operation_transpose,
                          rocblas_operation_conjugate_transpose);
    };
    return routine(handle, operation(it.op_a), operation(it.op_b), narrowed(it.m), narrowed(it.n),
                   narrowed(it.k), &it.alpha, operands..., data_type(it.scalar_type), rest...);
  };
  const rocblas_datatype a = data_type(it.a.type), b = data_type(it.b.type);
  const rocblas_datatype c = data_type(it.c.type), d = data_type(it.d.type);
  const rocblas_int lda = narrowed(it.a.col_stride), ldb = narrowed(it.b.col_stride);
  const rocblas_int ldc = narrowed(it.c.col_stride), ldd = narrowed(it.d.col_stride);
  const auto unstrided = [&](auto routine, auto... batches) {
    return run(routine, at.a, a, lda, at.b, b, ldb, &it.beta, at.c, c, ldc, at.d, d, ldd,
               batches...);
  };
  if (it.pointer_arrays) return unstrided(forms.listed, narrowed(it.batches));
  if (it.batches == 1) return unstrided(forms.single);
  return run(forms.strided, at.a, a, lda, it.a.batch_stride, at.b, b, ldb, it.b.batch_stride,
             &it.beta, at.c, c, ldc, it.c.batch_stride, at.d, d, ldd, it.d.batch_stride,
             narrowed(it.batches));
}

class RocblasDriver final : public Driver {
 public:
  explicit RocblasDriver(const Venue& venue)
      : workspace_(venue.device.allocate(Tuning::kMostWorkspace)) {
    api_.check(api_.set_stream(handle_.get(), static_cast<hipStream_t>(venue.stream.handle())),
               "set the stream");
    // It could not grow one of its own during a capture.
    api_.check(api_.set_workspace(handle_.get(), workspace_.get(), Tuning::kMostWorkspace),
               "set the workspace");
    api_.check(api_.get_atomics(handle_.get(), &usual_atomics_), "read its settings");
  }

  [[nodiscard]] std::string name() const override { return "rocblas"; }

  [[nodiscard]] std::vector<Solution> prepare(const Request& request) override {
    const Gemm it(*request.test);
    configure(*request.test);
    const std::uint32_t flags = request.test->tuning.rocblas_flags;
    std::vector<rocblas_int> indices{0};
    if (request.most_solutions > 1) {
      const auto list = [&](rocblas_int* found, rocblas_int* count) {
        api_.check(
            call_form(Forms{api_.list_single, api_.list_listed, api_.list_strided}, handle_.get(),
                      it, request.at, rocblas_gemm_algo_solution_index, flags, found, count),
            "list solutions");
      };
      rocblas_int count = 0;
      list(nullptr, &count);
      indices.resize(1 + count);
      if (count > 0) list(&indices[1], &count);
      indices.resize(std::min(1 + count, request.most_solutions));
    }
    std::vector<Solution> solutions;
    for (const rocblas_int index : indices) {
      const auto call = [this, it, index, flags](const Addresses& at) {
        const auto algo =
            index == 0 ? rocblas_gemm_algo_standard : rocblas_gemm_algo_solution_index;
        api_.check(
            call_form(Forms{api_.multiply_single, api_.multiply_listed, api_.multiply_strided},
                      handle_.get(), it, at, algo, index, flags),
            "multiply");
      };
      solutions.push_back(
          {index == 0 ? "algo=standard" : formatted("solution_index={}", index), call, index});
    }
    return solutions;
  }

 private:
  /// The handle keeps these until the next case.
  void configure(const Case& test) const {
    const bool xf32 = test.product.compute == Type::tf32;
    api_.check(api_.set_math(handle_.get(), xf32 ? rocblas_xf32_xdl_math_op : rocblas_default_math),
               "set the math mode");
    const bool atomics = test.tuning.atomics.value_or(usual_atomics_ == rocblas_atomics_allowed);
    api_.check(api_.set_atomics(handle_.get(),
                                atomics ? rocblas_atomics_allowed : rocblas_atomics_not_allowed),
               "set the atomics mode");
  }

  Rocblas api_;
  harness::Buffer workspace_;
  Owned<rocblas_handle> handle_ = make(api_, api_.destroy, api_.create);
  rocblas_atomics_mode usual_atomics_{};
};

}  // namespace

std::unique_ptr<Driver> open_rocblas(const Venue& venue) {
  return std::make_unique<RocblasDriver>(venue);
}

}  // namespace wavemm::bench
