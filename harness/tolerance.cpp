#include "harness/tolerance.hpp"

#include <algorithm>
#include <cmath>

namespace wavemm::harness {
namespace {

constexpr double kMost = 0.75;  // At 1, an output of zeros would pass.

/// Each instruction adds 16 products, and may round the sum or truncate it.
double error_of_narrow_sums(double k, double u_sum) {
  const double instructions = std::ceil(k / 16);
  return std::min((2 * instructions + 4 * std::sqrt(instructions)) * u_sum, kMost);
}

/// Each addend is cut to 13 bits below the largest one, or below the running sum. If that sum moves
/// to f32 every 128 products, the loss stops growing.
double error_of_short_fp8_sums(double k, bool promoted) {
  return std::min((32 + (promoted ? 0 : k / 4)) * 0x1p-13, kMost);
}

/// Of `k` real products, summed in 32 bits or more.
double error_of_wide_sums(const Product& product, double k, const Summation& summation) {
  const TypeFacts& input = facts(product.a.type);
  const wavemm_math math = product.api().math;
  const bool f32 = part_type(product.a.type) == Type::f32;
  const bool tf32 = f32 && math == WAVEMM_MATH_TF32;
  const bool split = f32 && math == WAVEMM_MATH_SPLIT && summation.unaided_split;
  const double u_sum = unit_roundoff(f32 ? Type::f32 : product.compute);
  const double terms = split ? 6 * k : k;

  double error = 5 * std::sqrt(terms) * u_sum;
  if (summation.truncating_step != 0 && (tf32 || split || input.bytes <= 2)) {
    error += 4 * std::ceil(terms / summation.truncating_step) * u_sum;
  }
  if (tf32) error += 8 * unit_roundoff(Type::tf32);
  const bool fast = math == WAVEMM_MATH_FAST_SUMS;
  if (input.fp8() && (fast || summation.short_fp8)) error += error_of_short_fp8_sums(k, !fast);
  return error;
}

}  // namespace

Summation::Summation(const DeviceInfo& device)
    : truncating_step(device.truncating_sum_step),
      short_fp8(truncating_step != 0 && device.arch.starts_with("sm_90")),
      unaided_split(device.backend != WAVEMM_BACKEND_CPU && !short_fp8) {}

Tolerance::Tolerance(const Product& product, const Summation& summation)
    : exact_sums_(facts(product.compute).integer()) {
  // Integer sums reach any D but i32 by way of f32.
  const bool by_f32 = product.compute == Type::tf32 || (exact_sums_ && product.d.type != Type::i32);
  const Type sum_type = by_f32 ? Type::f32 : product.compute;
  const auto k = static_cast<double>(product.a.cols * facts(product.a.type).parts);

  relative_to_result_ = 2 * unit_roundoff(product.d.type) + 4 * unit_roundoff(sum_type);
  absolute_ = smallest_step(product.d.type) * (facts(product.d.type).integer() ? 0.5 : 1);
  if (exact_sums_) return;
  relative_to_sum_ = product.narrow_sums() ? error_of_narrow_sums(k, unit_roundoff(sum_type))
                                           : error_of_wide_sums(product, k, summation);
  const double alpha = std::abs(product.alpha) + std::abs(product.alpha_imag);
  absolute_ += 3 * alpha * std::sqrt(k) * smallest_step(sum_type);
}

double Tolerance::scale_of(double sum, double squares) const {
  // Squares that overflow must not make every result acceptable.
  const double root = std::isfinite(squares) && !exact_sums_ ? std::sqrt(squares) : 0;
  return std::max(std::abs(sum), root);
}

double Tolerance::of(double scale, double scaled_c) const {
  return (relative_to_sum_ + relative_to_result_) * scale + relative_to_result_ * scaled_c +
         absolute_;
}

}  // namespace wavemm::harness
