// BLAS's C interface, with the batches and bf16 of OpenBLAS and oneMKL.
#include "blas/mistakes.hpp"
#include "blas/routines.hpp"

namespace wavemm::blas {
namespace {

// CBLAS's enumerations.
constexpr int kRowMajor = 101, kColMajor = 102;
constexpr int kNoTrans = 111, kTrans = 112, kConjTrans = 113, kConjNoTrans = 114;

struct Caller {
  Names names;
  const char* routine;
  int layout;

  [[nodiscard]] bool row_major() const { return layout == kRowMajor; }
  [[nodiscard]] bool has_layout() const { return row_major() || layout == kColMajor; }

  /// Reports a wrong layout, or else the argument that follows it by `mistake`.
  [[nodiscard]] bool is_wrong(int mistake) const {
    if (has_layout() && mistake == 0) return false;
    report_to_c(names, routine, has_layout() ? mistake + 1 : 1);
    return true;
  }
};

Operation operation_of(int value) {
  return {value >= kNoTrans && value <= kConjNoTrans, value == kTrans || value == kConjTrans,
          value == kConjTrans || value == kConjNoTrans};
}

/// Complex scalars come by address.
template <class T>
using Scalar = std::conditional_t<std::is_floating_point_v<T>, T, const T*>;

template <class T>
T value_of(T scalar) {
  return scalar;
}
template <class T>
T value_of(const T* scalar) {
  return *scalar;
}

template <class Call>
[[gnu::always_inline]] inline void check_and_run(const Caller& caller, const Call& call) {
  if (caller.has_layout() && run_if_small(call)) [[likely]]
    return;
  if (!caller.is_wrong(call.mistake())) run(call);
}

template <class T>
void run_strided(const Caller& caller, const Gemm<T>& first, Index stride_a, Index stride_b,
                 Index stride_c, Index count) {
  // A stride follows each leading dimension.
  int mistake = first.mistake();
  mistake = mistake == 10 ? 11 : mistake == 13 ? 15 : mistake == 0 && count < 0 ? 17 : mistake;
  if (caller.is_wrong(mistake) || count == 0 || first.does_nothing()) return;

  const Index span_of_c = first.ldc * (first.row_major ? first.m : first.n);
  if (count > 1 && std::abs(stride_c) >= span_of_c) {
    return multiply(first.view_a().batched(count, stride_a),
                    first.view_b().batched(count, stride_b),
                    first.view_c().batched(count, stride_c), first.alpha, first.beta);
  }
  // Matrices of C that may share elements take turns.
  for (Index i = 0; i < count; ++i) {
    Gemm<T> call = first;
    call.a += i * stride_a;
    call.b += i * stride_b;
    call.c += i * stride_c;
    if (!run_if_small(call)) run(call);
  }
}

template <class T, class Int>
void run_groups(const Caller& caller, const int* op_a, const int* op_b, const Int* m, const Int* n,
                const Int* k, const T* alpha, const T* const* a, const Int* lda, const T* const* b,
                const Int* ldb, const T* beta, T* const* c, const Int* ldc, Int groups,
                const Int* sizes) {
  const auto shape_of = [&](Int group) {
    return Gemm<T>{caller.row_major(),
                   operation_of(op_a[group]),
                   operation_of(op_b[group]),
                   m[group],
                   n[group],
                   k[group],
                   alpha[group],
                   nullptr,
                   lda[group],
                   nullptr,
                   ldb[group],
                   beta[group],
                   nullptr,
                   ldc[group]};
  };
  if (caller.is_wrong(groups < 0 ? 14 : 0)) return;
  for (Int group = 0; group < groups; ++group) {
    const int mistake = shape_of(group).mistake();
    if (caller.is_wrong(mistake == 0 && sizes[group] < 0 ? 15 : mistake)) return;
  }
  Index first = 0;
  for (Int group = 0; group < groups; first += sizes[group++]) {
    const Gemm<T> call = shape_of(group);
    const Index count = sizes[group];
    if (count == 0 || call.does_nothing()) continue;
    multiply(call.view_a().at_each(a + first, count), call.view_b().at_each(b + first, count),
             call.view_c().at_each(c + first, count), call.alpha, call.beta);
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,misc-use-internal-linkage): types, and the exports.
#define WAVEMM_GEMM(routine, In, Out, suffix, Int, names)                                          \
  extern "C" WAVEMM_API void routine##suffix(int layout, int op_a, int op_b, Int m, Int n, Int k,  \
                                             Scalar<Out> alpha, const In* a, Int lda, const In* b, \
                                             Int ldb, Scalar<Out> beta, Out* c, Int ldc) {         \
    const Caller caller{names, #routine, layout};                                                  \
    check_and_run(                                                                                 \
        caller, Gemm<In, Out>{caller.row_major(), operation_of(op_a), operation_of(op_b), m, n, k, \
                              value_of(alpha), a, lda, b, ldb, value_of(beta), c, ldc});           \
  }

#define WAVEMM_ROUTINES(prefix, T, suffix, Int, names)                                            \
  WAVEMM_GEMM(prefix##gemm, T, T, suffix, Int, names)                                             \
  extern "C" WAVEMM_API void prefix##gemv##suffix(                                                \
      int layout, int op, Int m, Int n, Scalar<T> alpha, const T* a, Int lda, const T* x,         \
      Int incx, Scalar<T> beta, T* y, Int incy) {                                                 \
    const Caller caller{names, #prefix "gemv", layout};                                           \
    check_and_run(caller, Gemv<T>{caller.row_major(), operation_of(op), m, n, value_of(alpha), a, \
                                  lda, x, incx, value_of(beta), y, incy});                        \
  }                                                                                               \
  extern "C" WAVEMM_API void prefix##gemm_batch_strided##suffix(                                  \
      int layout, int op_a, int op_b, Int m, Int n, Int k, Scalar<T> alpha, const T* a, Int lda,  \
      Int stride_a, const T* b, Int ldb, Int stride_b, Scalar<T> beta, T* c, Int ldc,             \
      Int stride_c, Int count) {                                                                  \
    const Caller caller{names, #prefix "gemm_batch_strided", layout};                             \
    run_strided(caller,                                                                           \
                Gemm<T>{caller.row_major(), operation_of(op_a), operation_of(op_b), m, n, k,      \
                        value_of(alpha), a, lda, b, ldb, value_of(beta), c, ldc},                 \
                stride_a, stride_b, stride_c, count);                                             \
  }                                                                                               \
  extern "C" WAVEMM_API void prefix##gemm_batch##suffix(                                          \
      int layout, const int* op_a, const int* op_b, const Int* m, const Int* n, const Int* k,     \
      const T* alpha, const T* const* a, const Int* lda, const T* const* b, const Int* ldb,       \
      const T* beta, T* const* c, const Int* ldc, Int groups, const Int* sizes) {                 \
    run_groups({names, #prefix "gemm_batch", layout}, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, \
               beta, c, ldc, groups, sizes);                                                      \
  }

#define WAVEMM_CBLAS(suffix, Int, names)                             \
  WAVEMM_ROUTINES(cblas_s, float, suffix, Int, names)                \
  WAVEMM_ROUTINES(cblas_d, double, suffix, Int, names)               \
  WAVEMM_ROUTINES(cblas_c, std::complex<float>, suffix, Int, names)  \
  WAVEMM_ROUTINES(cblas_z, std::complex<double>, suffix, Int, names) \
  WAVEMM_GEMM(cblas_sbgemm, bf16, float, suffix, Int, names)

WAVEMM_CBLAS(, std::int32_t, Names::plain)
WAVEMM_CBLAS(_64, std::int64_t, Names::netlib_64)
WAVEMM_CBLAS(64_, std::int64_t, Names::openblas_64)
// NOLINTEND(bugprone-macro-parentheses,misc-use-internal-linkage)

}  // namespace wavemm::blas
