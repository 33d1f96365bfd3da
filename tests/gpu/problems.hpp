// Problems for the planner, which never follows their pointers.
#pragma once

#include <array>
#include <cstdint>

#include "core/problem.hpp"
#include "gpu/facts.hpp"

namespace wavemm::gpu {

inline const Facts kH100 = Facts::typical(Target::parse("sm_90"));
inline const Facts kA100 = Facts::typical(Target::parse("sm_80"));

struct Orders {
  bool a_row_major = true, b_row_major = true, d_row_major = true;
};

inline Orders orders_of(unsigned bits) {
  return {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0};
}

/// The known targets, RDNA's wide waves, and AMD targets with no table.
inline std::vector<std::string> every_arch() {
  std::vector<std::string> arches = Target::known();
  arches.insert(arches.end(), {"gfx1100:wave64", "gfx1201:wave64", "gfx906", "gfx1030"});
  return arches;
}

inline constexpr std::array<wavemm_type, 11> kInputTypes{
    WAVEMM_F32, WAVEMM_F64, WAVEMM_F16, WAVEMM_BF16, WAVEMM_E4M3, WAVEMM_E5M2,
    WAVEMM_I8,  WAVEMM_U8,  WAVEMM_I4,  WAVEMM_C32,  WAVEMM_C64};

/// D has the type of A and B, or for the narrower ones, that of their sums.
inline Problem packed_problem(std::int64_t m, std::int64_t n, std::int64_t k, Orders orders = {},
                              wavemm_type type = WAVEMM_BF16, std::int64_t batches = 1,
                              wavemm_math math = WAVEMM_MATH_DEFAULT) {
  const auto matrix = [&](std::uintptr_t place, std::int64_t rows, std::int64_t cols,
                          bool row_major) {
    const void* data = reinterpret_cast<void*>(place << 50);  // NOLINT(performance-no-int-to-ptr)
    wavemm_matrix made = row_major ? wavemm_row_major(data, type, rows, cols, cols)
                                   : wavemm_col_major(data, type, rows, cols, rows);
    made.batches = batches;
    made.batch_stride = rows * cols;
    return made;
  };
  wavemm_problem problem =
      wavemm_product(matrix(1, m, k, orders.a_row_major), matrix(2, k, n, orders.b_row_major),
                     matrix(3, m, n, orders.d_row_major));
  const auto input = static_cast<Type>(type);
  if (bytes_of(input) < 2) problem.d.type = static_cast<wavemm_type>(wide_sum_of(input));
  problem.math = math;
  return normalised(checked(problem));
}

}  // namespace wavemm::gpu
