#pragma once

#include <wavemm/wavemm.h>

#include "harness/fusion.hpp"

namespace wavemm::harness {

/// D = alpha * A * B + beta * C, and what is fused to it.
struct Product {
  Matrix a, b, c, d;
  double alpha = 1, beta = 0;
  Type compute = default_compute_type(a.type);
  wavemm_math math = WAVEMM_MATH_DEFAULT;  ///< A `compute` of tf32 overrides it.
  double alpha_imag = 0, beta_imag = 0;
  Fusion fusion;

  /// Whether sums may be taken in 16 bits.
  [[nodiscard]] bool narrow_sums() const { return facts(compute).bytes == 2; }

  [[nodiscard]] bool reads_a_and_b() const { return (alpha != 0 || alpha_imag != 0) && a.cols > 0; }
  [[nodiscard]] bool reads_c() const { return beta != 0 || beta_imag != 0; }

  [[nodiscard]] wavemm_problem api() const {
    wavemm_problem problem{.size = sizeof(wavemm_problem),
                           .a = a.api(),
                           .b = b.api(),
                           .c = c.api(),
                           .d = d.api(),
                           .alpha = alpha,
                           .beta = beta,
                           .sum_type = narrow_sums() ? facts(compute).api_type : 0,
                           .math = compute == Type::tf32 ? WAVEMM_MATH_TF32 : math,
                           .alpha_imag = alpha_imag,
                           .beta_imag = beta_imag};
    if (fusion.steps.any()) fusion.describe_in(problem);
    return problem;
  }
};

}  // namespace wavemm::harness
