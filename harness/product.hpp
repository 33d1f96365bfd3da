#pragma once

#include <wavemm/wavemm.h>

#include "harness/matrix.hpp"

namespace wavemm::harness {

/// D = alpha * A * B + beta * C.
struct Product {
  Matrix a, b, c, d;
  double alpha = 1, beta = 0;
  Type compute = default_compute_type(a.type);

  [[nodiscard]] wavemm_problem api() const {
    return {sizeof(wavemm_problem), a.api(), b.api(), c.api(), d.api(), alpha, beta};
  }
};

}  // namespace wavemm::harness
