#pragma once

#include <wavemm/wavemm.hpp>

#include "harness/product.hpp"

namespace wavemm::harness {

/// How a device's matrix units add.
struct Summation {
  /// Of a device that has no other peculiarity than this step; see wavemm_device_info.
  Summation(int step) : truncating_step(step) {}
  Summation(const DeviceInfo& device);

  int truncating_step;
  bool short_fp8 = false;      ///< Each 128 fp8 products are summed in about 13 bits.
  bool unaided_split = false;  ///< WAVEMM_MATH_SPLIT is one plain bf16 product, six times as deep.
};

/// How far a correct element of D may lie from the exact one. docs/accuracy.md explains the terms.
class Tolerance {
 public:
  Tolerance(const Product& product, const Summation& summation);

  /// The size that errors of a sum are relative to, given it and the sum of its terms' squares.
  [[nodiscard]] double scale_of(double sum, double squares) const;

  /// For an element or a part of one, given |alpha| * scale_of() and |beta * C|.
  [[nodiscard]] double of(double scale, double scaled_c) const;

 private:
  bool exact_sums_;
  double relative_to_result_ = 0;
  double relative_to_sum_ = 0;
  double absolute_ = 0;
};

}  // namespace wavemm::harness
