// Wrong arguments go to the program's xerbla, or to that of its other BLAS, or to standard error.
#pragma once

#include <cstdint>

namespace wavemm::blas {

/// The width of the caller's integers, and for 64 bits, whose names it uses.
enum class Names : std::uint8_t { plain, netlib_64, openblas_64 };

/// `routine` is in capitals and padded to six letters. Positions count from 1.
[[gnu::cold]] void report_to_fortran(Names names, const char* routine, int position);
[[gnu::cold]] void report_to_c(Names names, const char* routine, int position);

}  // namespace wavemm::blas
