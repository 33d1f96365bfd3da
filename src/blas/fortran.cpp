// BLAS's Fortran interface. The hidden lengths of the letters are not needed.
#include "blas/mistakes.hpp"
#include "blas/routines.hpp"

namespace wavemm::blas {
namespace {

Operation operation_of(const char* letter) {
  const int lower = *letter | 0x20;
  return {lower == 'n' || lower == 't' || lower == 'c' || lower == 'r',
          lower == 't' || lower == 'c', lower == 'c' || lower == 'r'};
}

template <class Call>
[[gnu::always_inline]] inline void check_and_run(Names names, const char* routine,
                                                 const Call& call) {
  if (run_if_small(call)) [[likely]]
    return;
  if (const int position = call.mistake()) return report_to_fortran(names, routine, position);
  run(call);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,misc-use-internal-linkage): types, and the exports.
#define WAVEMM_FORTRAN(letter, LETTER, T, suffix, Int, names)                                      \
  extern "C" WAVEMM_API void letter##gemm##suffix(                                                 \
      const char* op_a, const char* op_b, const Int* m, const Int* n, const Int* k,                \
      const T* alpha, const T* a, const Int* lda, const T* b, const Int* ldb, const T* beta, T* c, \
      const Int* ldc) {                                                                            \
    check_and_run(names, LETTER "GEMM ",                                                           \
                  Gemm<T>{false, operation_of(op_a), operation_of(op_b), *m, *n, *k, *alpha, a,    \
                          *lda, b, *ldb, *beta, c, *ldc});                                         \
  }                                                                                                \
  extern "C" WAVEMM_API void letter##gemv##suffix(                                                 \
      const char* op, const Int* m, const Int* n, const T* alpha, const T* a, const Int* lda,      \
      const T* x, const Int* incx, const T* beta, T* y, const Int* incy) {                         \
    check_and_run(                                                                                 \
        names, LETTER "GEMV ",                                                                     \
        Gemv<T>{false, operation_of(op), *m, *n, *alpha, a, *lda, x, *incx, *beta, y, *incy});     \
  }

#define WAVEMM_BOTH_WIDTHS(letter, LETTER, T)                      \
  WAVEMM_FORTRAN(letter, LETTER, T, _, std::int32_t, Names::plain) \
  WAVEMM_FORTRAN(letter, LETTER, T, _64_, std::int64_t, Names::netlib_64)

WAVEMM_BOTH_WIDTHS(s, "S", float)
WAVEMM_BOTH_WIDTHS(d, "D", double)
WAVEMM_BOTH_WIDTHS(c, "C", std::complex<float>)
WAVEMM_BOTH_WIDTHS(z, "Z", std::complex<double>)
// NOLINTEND(bugprone-macro-parentheses,misc-use-internal-linkage)

}  // namespace wavemm::blas
