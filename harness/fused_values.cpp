#include "harness/fused_values.hpp"

#include <cmath>
#include <numbers>

#include "harness/sums.hpp"

namespace wavemm::harness {
namespace {

using Index = std::int64_t;

/// The steepest slope of any activation.
constexpr double kSteepest = 1.13;

double activated(const Steps& steps, double x) {
  if (std::isnan(x)) return x;
  switch (steps.activation) {
    case WAVEMM_RELU:
      return std::max(x, 0.0);
    case WAVEMM_GELU:
      return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case WAVEMM_GELU_TANH:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case WAVEMM_SILU:
      return x / (1 + std::exp(-x));
    case WAVEMM_CLAMP:
      return std::clamp(x, steps.clamp_min, steps.clamp_max);
    default:
      return x;
  }
}

/// The part of the product that a matrix of the batch, or a group, has.
struct Extent {
  Index first_row, end_row, first_k, end_k;
};

std::vector<Extent> extents_of(const Product& product) {
  const Index m = product.a.rows, k = product.a.cols;
  const Matrix& ends = product.fusion[Extra::ends];
  std::vector<Extent> extents(std::max(product.d.batches, ends.cols), {0, m, 0, k});
  const bool along_m = product.fusion.steps.grouping == WAVEMM_GROUPS_ALONG_M;
  for (Index group = 0, begin = 0, end = 0; group < ends.cols; ++group, begin = end) {
    end = std::clamp(static_cast<Index>(ends.get(0, group)), begin, along_m ? m : k);
    extents[group] = along_m ? Extent{begin, end, 0, k} : Extent{0, m, begin, end};
  }
  return extents;
}

/// The sums of one matrix or group, and what follows from them.
class Evaluator {
 public:
  Evaluator(const Product& product, const Tolerance& of_sums, Index batch, const Extent& extent)
      : p_(product), f_(product.fusion), of_sums_(of_sums), batch_(batch), extent_(extent) {}

  /// A row of A or a column of B, scaled.
  [[nodiscard]] std::vector<double> line(bool of_b, Index index) const {
    if (!p_.reads_a_and_b()) return {};
    const Matrix operand = of_b ? p_.b.transposed() : p_.a;
    std::vector<double> values(extent_.end_k - extent_.first_k);
    load(operand.type, operand.origin(batch_), operand.col_stride, std::ssize(values),
         values.data(), operand.offset(index, extent_.first_k, batch_));
    const std::optional<ScaleBlock>& block = of_b ? f_.steps.b_scales : f_.steps.a_scales;
    if (!block) return values;
    const Matrix scales = of_b ? f_[Extra::b_scales].transposed() : f_[Extra::a_scales];
    const bool are_weights = of_b && facts(p_.b.type).integer() && !facts(p_.a.type).integer();
    double scale = 0, zero = 0;
    for (Index i = 0; i < std::ssize(values); ++i) {
      if (i == 0 || (block->k != 0 && i % block->k == 0)) {
        const Index row = block->lines == 0 ? 0 : index / block->lines,
                    col = block->k == 0 ? 0 : i / block->k;
        scale = scales.get(row, col, batch_);
        zero = of_b && f_.has(Extra::zeros) ? f_[Extra::zeros].get(col, row, batch_) : 0;
      }
      values[i] = are_weights ? rounded(p_.a.type, (values[i] - zero) * scale) : values[i] * scale;
    }
    return values;
  }

  [[nodiscard]] Expected z(const std::vector<double>& a, const std::vector<double>& b, Index row,
                           Index col) const {
    Sums sums;
    for (std::size_t i = 0; i < a.size(); ++i) sums += {a[i] * b[i], a[i] * b[i] * a[i] * b[i]};
    const double c = p_.reads_c() ? p_.beta * p_.c.get(row, col, batch_) : 0;
    const Matrix& biases = f_[Extra::bias];
    const double bias =
        f_.has(Extra::bias) ? biases.get(row % biases.rows, col % biases.cols, batch_) : 0;
    const double size = std::abs(p_.alpha) * of_sums_.scale_of(sums.products, sums.squares);
    return {p_.alpha * sums.products + c + bias, of_sums_.of(size, std::abs(c) + std::abs(bias))};
  }

 private:
  const Product& p_;
  const Fusion& f_;
  const Tolerance& of_sums_;
  Index batch_;
  Extent extent_;
};

Expected stored_as(Type type, Expected x) {
  return {x.value, x.tolerance + 2 * unit_roundoff(type) * std::abs(x.value) + smallest_step(type)};
}

/// With its sums stored in their own precision.
Product unrounded(Product product) {
  if (product.d.type != Type::f64) product.d.type = Type::f32;
  // Scaled sums of integers are not exact.
  if (product.compute == Type::i32) product.compute = Type::f32;
  return product;
}

}  // namespace

FusedValues::FusedValues(const Product& product, const Summation& summation, const Sample& sample)
    : d(sample.size(), {NAN, 0}), before(d), right_before(d) {
  const Steps& steps = product.fusion.steps;
  const Tolerance of_sums(unrounded(product), summation);
  const double scale = steps.scale ? product.fusion[Extra::scale].get(0, 0) : 1;
  const Type before_type = steps.before.value_or(Type::f32);
  std::vector<Expected> unscaled(sample.size());

  const auto evaluate = [&](Index batch, Index in_sample, const Extent& extent) {
    const Evaluator evaluator(product, of_sums, batch, extent);
    std::vector<std::pair<Index, std::vector<double>>> rows;
    for (Index i = 0; i < std::ssize(sample.rows); ++i) {
      const Index row = sample.rows[i];
      if (row >= extent.first_row && row < extent.end_row)
        rows.emplace_back(i, evaluator.line(false, row));
    }
    parallel_for(rows.empty() ? 0 : std::ssize(sample.cols), 8, [&](Index j, Index end) {
      for (; j < end; ++j) {
        const Index col = sample.cols[j], right_col = col + product.d.cols;
        const std::vector<double> b = evaluator.line(true, col);
        const std::vector<double> right_b = steps.gated ? evaluator.line(true, right_col) : b;
        for (const auto& [i, a] : rows) {
          const Index at = sample.index(i, j, in_sample);
          const Expected z = evaluator.z(a, b, sample.rows[i], col);
          Expected y{activated(steps, z.value), steps.activation == WAVEMM_NO_ACTIVATION
                                                    ? z.tolerance
                                                    : kSteepest * z.tolerance};
          before[at] = stored_as(before_type, z);
          if (steps.gated) {
            const Expected right = evaluator.z(a, right_b, sample.rows[i], right_col);
            right_before[at] = stored_as(before_type, right);
            y = {y.value * right.value, y.tolerance * (std::abs(right.value) + right.tolerance) +
                                            std::abs(y.value) * right.tolerance};
          }
          unscaled[at] = {std::abs(y.value), y.tolerance};
          d[at] = stored_as(product.d.type, {scale * y.value, scale * y.tolerance});
        }
      }
    });
  };
  const std::vector<Extent> extents = extents_of(product);
  const bool along_m = steps.grouping == WAVEMM_GROUPS_ALONG_M;
  for (Index i = 0; i < (along_m ? std::ssize(extents) : std::ssize(sample.batches)); ++i) {
    const Index batch = along_m ? i : sample.batches[i];
    evaluate(batch, along_m ? 0 : i, extents[batch]);
  }
  for (const auto [size, tolerance] : unscaled) {
    amax = {std::isnan(size) ? size : std::max(amax.value, size),
            std::max(amax.tolerance, tolerance)};
  }
}

}  // namespace wavemm::harness
