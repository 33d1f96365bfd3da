// The right results of a product with fused steps, in f64.
#pragma once

#include <vector>

#include "harness/sample.hpp"
#include "harness/tolerance.hpp"

namespace wavemm::harness {

struct Expected {
  double value, tolerance;
};

/// For each sampled element of D. One that no group holds is NaN, as if unwritten.
struct FusedValues {
  FusedValues(const Product& product, const Summation& summation, const Sample& sample);

  std::vector<Expected> d;
  std::vector<Expected> before, right_before;  ///< The second is for a gated product.
  Expected amax{};
};

}  // namespace wavemm::harness
