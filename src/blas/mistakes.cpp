#include "blas/mistakes.hpp"

#include <cstring>

#include "core/formatted.hpp"
#include "core/log.hpp"

// Weak and not defined here, so that preloading leaves the other routines their handler.
extern "C" {
[[gnu::weak]] void xerbla_(const char*, const std::int32_t*, std::size_t);
[[gnu::weak]] void xerbla_64_(const char*, const std::int64_t*, std::size_t);
[[gnu::weak]] void cblas_xerbla(std::int32_t, const char*, const char*, ...);
[[gnu::weak]] void cblas_xerbla_64(std::int64_t, const char*, const char*, ...);
[[gnu::weak]] void cblas_xerbla64_(std::int64_t, const char*, const char*, ...);
/// While it is set, Netlib's handlers take a position for that in the transposed call.
[[gnu::weak]] extern int RowMajorStrg;
}

namespace wavemm::blas {
namespace {

void print(const char* routine, int position) {
  log_line(formatted("parameter {} of {} has an illegal value", position, routine));
}

}  // namespace

void report_to_fortran(Names names, const char* routine, int position) {
  const std::int64_t wide = position;
  if (names != Names::plain && xerbla_64_ != nullptr) {
    xerbla_64_(routine, &wide, std::strlen(routine));
  } else if (xerbla_ != nullptr) {
    xerbla_(routine, &position, std::strlen(routine));
  } else {
    print(routine, position);
  }
}

void report_to_c(Names names, const char* routine, int position) {
  if (&RowMajorStrg != nullptr) RowMajorStrg = 0;
  const auto wide_handler = names == Names::netlib_64 ? cblas_xerbla_64 : cblas_xerbla64_;
  if (names != Names::plain && wide_handler != nullptr) {
    wide_handler(position, routine, "");
  } else if (cblas_xerbla != nullptr) {
    cblas_xerbla(position, routine, "");
  } else {
    print(routine, position);
  }
}

}  // namespace wavemm::blas
