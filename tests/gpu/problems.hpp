// Problems for the planner, which never follows their pointers.
#pragma once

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

inline Problem packed_problem(std::int64_t m, std::int64_t n, std::int64_t k, Orders orders = {},
                              wavemm_type type = WAVEMM_BF16, std::int64_t batches = 1) {
  const auto matrix = [&](std::uintptr_t place, std::int64_t rows, std::int64_t cols,
                          bool row_major) {
    const void* data = reinterpret_cast<void*>(place << 50);  // NOLINT(performance-no-int-to-ptr)
    wavemm_matrix made = row_major ? wavemm_row_major(data, type, rows, cols, cols)
                                   : wavemm_col_major(data, type, rows, cols, rows);
    made.batches = batches;
    made.batch_stride = rows * cols;
    return made;
  };
  return normalised(checked(wavemm_product(matrix(1, m, k, orders.a_row_major),
                                           matrix(2, k, n, orders.b_row_major),
                                           matrix(3, m, n, orders.d_row_major))));
}

}  // namespace wavemm::gpu
