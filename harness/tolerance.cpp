#include "harness/tolerance.hpp"

#include <algorithm>
#include <cmath>

namespace wavemm::harness {
namespace {

/// Each instruction adds 16 products, and may round the sum or truncate it.
double error_of_narrow_sums(double k, double u_sum) {
  constexpr double kMost = 0.75;  // At 1, an output of zeros would pass.
  const double instructions = std::ceil(k / 16);
  return std::min((2 * instructions + 4 * std::sqrt(instructions)) * u_sum, kMost);
}

}  // namespace

Tolerance::Tolerance(const Product& product, int truncating_sum_step)
    : alpha_(std::abs(product.alpha)) {
  const bool tf32 = product.compute == Type::tf32;
  const Type sum_type = tf32 ? Type::f32 : product.compute;
  const double u_sum = unit_roundoff(sum_type);
  const auto k = static_cast<double>(product.a.cols);

  relative_to_result_ = 2 * unit_roundoff(product.d.type) + 4 * u_sum;
  if (product.narrow_sums()) {
    relative_to_sum_ = error_of_narrow_sums(k, u_sum);
  } else {
    relative_to_sum_ = 5 * std::sqrt(k) * u_sum;
    if (truncating_sum_step != 0 && (tf32 || facts(product.a.type).bytes <= 2)) {
      relative_to_sum_ += 4 * std::ceil(k / truncating_sum_step) * u_sum;
    }
  }
  if (tf32) relative_to_sum_ += 8 * unit_roundoff(Type::tf32);

  absolute_ = smallest_step(product.d.type) * (facts(product.d.type).integer() ? 0.5 : 1);
  if (!facts(sum_type).integer()) absolute_ += 3 * alpha_ * std::sqrt(k) * smallest_step(sum_type);
}

double Tolerance::of(double sum, double squares, double scaled_c) const {
  // Squares that overflow must not make every result acceptable.
  const double root = std::isfinite(squares) ? std::sqrt(squares) : 0;
  const double scale = alpha_ * std::max(std::abs(sum), root);
  return (relative_to_sum_ + relative_to_result_) * scale +
         relative_to_result_ * std::abs(scaled_c) + absolute_;
}

}  // namespace wavemm::harness
