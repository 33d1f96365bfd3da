#pragma once

#include "harness/product.hpp"

namespace wavemm::harness {

/// How far a correct element of D may lie from the exact one. docs/accuracy.md explains the terms.
class Tolerance {
 public:
  /// `truncating_sum_step` is that of the device; see wavemm_device_info.
  Tolerance(const Product& product, int truncating_sum_step);

  /// For an element, given the sum of its products, the sum of their squares, and beta * C.
  [[nodiscard]] double of(double sum, double squares, double scaled_c) const;

 private:
  double alpha_;
  double relative_to_result_ = 0;
  double relative_to_sum_ = 0;
  double absolute_ = 0;
};

}  // namespace wavemm::harness
