#pragma once

#include <wavemm/wavemm.h>

#include "harness/matrix.hpp"

namespace wavemm::harness {

/// D = alpha * A * B + beta * C.
struct Product {
  Matrix a, b, c, d;
  double alpha = 1, beta = 0;
  Type compute = default_compute_type(a.type);

  /// Whether sums may be taken in 16 bits.
  [[nodiscard]] bool narrow_sums() const { return facts(compute).bytes == 2; }

  [[nodiscard]] wavemm_problem api() const {
    const wavemm_type sum_type = narrow_sums() ? facts(compute).api_type : 0;
    return {sizeof(wavemm_problem), a.api(), b.api(), c.api(), d.api(), alpha, beta, sum_type};
  }
};

}  // namespace wavemm::harness
