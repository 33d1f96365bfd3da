#include "harness/reference.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <mutex>

#include "core/formatted.hpp"
#include "harness/sums.hpp"

namespace wavemm::harness {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t kElementsPerTask = 1 << 15;

struct Place {
  std::int64_t row, col, batch;
};

Place position_of(std::int64_t index, std::int64_t rows, std::int64_t cols) {
  return {index % rows, index / rows % cols, index / rows / cols};
}

Place place_of(std::int64_t index, const Sample& sample) {
  const Place at = position_of(index, std::ssize(sample.rows), std::ssize(sample.cols));
  return {sample.rows[at.row], sample.cols[at.col], sample.batches[at.batch]};
}

std::string describe(const Matrix& d, const Place& at) {
  return formatted("D({}, {}) of batch {} is {}", at.row, at.col, at.batch,
                   d.get(at.row, at.col, at.batch));
}

/// The largest of the errors that many threads report, and the first element that has it.
class Worst {
 public:
  void report(double element_error, std::int64_t element) {
    const std::scoped_lock lock(mutex_);
    if (element_error > error || (element_error == error && element < index)) {
      error = element_error;
      index = element;
    }
  }

  double error = 0;
  std::int64_t index = 0;

 private:
  std::mutex mutex_;
};

template <class Bits, class IsUnwritten>
Verdict scan(const Matrix& d, const IsUnwritten& is_unwritten) {
  Worst worst;
  for_each_run(d, [&](const Run run) {
    const auto* elements = reinterpret_cast<const Bits*>(run.first);
    Bits found = 0;  // No early exit, so that the loop vectorises.
    for (std::int64_t i = 0; i < run.count; ++i) found |= is_unwritten(elements[i * run.stride]);
    if (found == 0) return;
    std::int64_t i = 0;
    while (!is_unwritten(elements[i * run.stride])) ++i;
    worst.report(kInfinity, run.index + i * run.index_step);
  });
  if (worst.error == 0) return {};
  return {worst.error,
          describe(d, position_of(worst.index, d.rows, d.cols)) + ": unwritten, or not a number"};
}

Verdict scan_for_unwritten(const Matrix& d) {
  if (facts(d.type).integer() && d.type != Type::i32) return {};  // Any byte may be a result.
  return with_bits_of(d.type, [&]<class Bits>(Bits) {
    constexpr Bits kOnes = std::numeric_limits<Bits>::max();
    if (facts(d.type).integer()) {
      const auto pattern = static_cast<Bits>(kOnes / 0xff * unwritten_byte(d.type));
      return scan<Bits>(d, [=](Bits bits) { return bits == pattern; });
    }
    const auto largest = static_cast<Bits>(largest_bits(d.type));
    return scan<Bits>(d, [=](Bits bits) { return static_cast<Bits>(bits & kOnes / 2) > largest; });
  });
}

bool same(double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); }

double error_of(double found, double value, double tolerance, Type type) {
  if (!std::isfinite(value)) return same(found, rounded(type, value)) ? 0 : kInfinity;
  // No result but the saturated one is near a value far out of range.
  const bool saturates = facts(type).bytes == 1;
  if (saturates && found == rounded(type, value) && found == rounded(type, value * kInfinity))
    return 0;
  if (std::isfinite(found)) return std::abs(found - value) / tolerance;
  const bool may_overflow = same(found, rounded(type, value + std::copysign(tolerance, value)));
  return may_overflow ? 0 : kInfinity;
}

/// Modulo 2^32. `whole` is an integer.
std::uint32_t low_bits(double whole) {
  return static_cast<std::uint32_t>(static_cast<std::int64_t>(whole));
}

/// One part of a complex product, and the size of its terms.
struct Scaled {
  /// A factor of 0 adds nothing, even where it meets a NaN.
  void add(double factor, double term, double term_size) {
    if (factor == 0) return;
    value += factor * term;
    size += std::abs(factor * term_size);
  }

  double value = 0, size = 0;
};

/// The part of a scalar that carries part `from` of what it multiplies into part `to`.
double factor(double real, double imag, int from, int to) {
  return from == to ? real : to == 1 ? imag : -imag;
}

}  // namespace

Reference::Reference(const Product& product, const Summation& summation, double budget)
    : sample_(product.d.rows, product.d.cols, product.a.cols, product.d.batches,
              facts(product.d.type).complex() ? budget / 4 : budget),
      whole_(sample_.size() == product.d.rows * product.d.cols * product.d.batches) {
  harness::Steps steps = product.fusion.steps;
  steps.invariant = false;
  if (steps.any()) {
    expected_.push_back(std::move(fused_.emplace(product, summation, sample_).d));
    return;
  }
  const int parts = facts(product.d.type).parts;
  std::array<std::vector<Sums>, 2> sums;
  for (int part = 0; part < parts; ++part) {
    if (product.reads_a_and_b()) sums[part] = multiply(product.a, product.b, sample_, part);
    expected_.emplace_back(sample_.size());
  }
  const Tolerance tolerance(product, summation);
  const auto sum_at = [&](std::int64_t i, int part) {
    Sums sum = product.reads_a_and_b() ? sums[part][i] : Sums{};
    if (product.compute == Type::i32)
      sum.products = static_cast<std::int32_t>(low_bits(sum.products));
    return sum;
  };
  const auto c_at = [&](std::int64_t i, int part) {
    if (!product.reads_c()) return 0.0;
    const Place at = place_of(i, sample_);
    return product.c.part(part).get(at.row, at.col, at.batch);
  };
  const auto expected_at = [&](std::int64_t i, int part) -> Expected {
    if (product.d.type == Type::i32) {
      const auto wrapped =
          static_cast<std::int32_t>(low_bits(product.alpha) * low_bits(sum_at(i, 0).products) +
                                    low_bits(product.beta) * low_bits(c_at(i, 0)));
      return {static_cast<double>(wrapped), tolerance.of(0, 0)};
    }
    Scaled ab, c;
    for (int from = 0; from < parts; ++from) {
      const auto [sum, squares] = sum_at(i, from);
      if (product.reads_a_and_b()) {
        ab.add(factor(product.alpha, product.alpha_imag, from, part), sum,
               tolerance.scale_of(sum, squares));
      }
      const double element = c_at(i, from);
      c.add(factor(product.beta, product.beta_imag, from, part), element, element);
    }
    return {ab.value + c.value, tolerance.of(ab.size, c.size)};
  };
  parallel_for(sample_.size(), kElementsPerTask, [&](std::int64_t i, std::int64_t end) {
    for (; i < end; ++i) {
      for (int part = 0; part < parts; ++part) expected_[part][i] = expected_at(i, part);
    }
  });
}

Verdict Reference::check_other_outputs(const Fusion& fusion) const {
  if (!fused_) return {};
  if (fusion.has(Extra::before)) {
    Matrix half = fusion[Extra::before];
    half.cols /= fusion.steps.gated ? 2 : 1;
    Verdict verdict = compare(half, fused_->before, false);
    if (verdict.ok() && fusion.steps.gated) {
      verdict = compare(half.placed_at(half.at(0, half.cols)), fused_->right_before, false);
    }
    if (!verdict.ok()) return {verdict.error, "in the second output, " + verdict.message};
  }
  if (!fusion.has(Extra::amax)) return {};
  const double found = fusion[Extra::amax].get(0, 0);
  const auto [value, tolerance] = fused_->amax;
  // A sample has most likely missed the largest, though not by much.
  const bool is_plausible = !whole_ && found >= value && found <= 8 * value;
  return {is_plausible ? 0 : error_of(found, value, tolerance, Type::f32),
          formatted("amax is {}, not {} +- {:.3g}", found, value, tolerance)};
}

double Reference::relative_error(const Matrix& d) const {
  // By task, so that the order of the additions is fixed.
  std::vector<std::array<double, 2>> squares(sample_.size() / kElementsPerTask + 1);
  for (int part = 0; part < std::ssize(expected_); ++part) {
    const Matrix found = d.part(part);
    parallel_for(sample_.size(), kElementsPerTask, [&](std::int64_t i, std::int64_t end) {
      std::array<double, 2>& of_task = squares[i / kElementsPerTask];
      auto [errors, values] = of_task;
      for (; i < end; ++i) {
        const Place at = place_of(i, sample_);
        const double value = expected_[part][i].value;
        const double error = found.get(at.row, at.col, at.batch) - value;
        errors += error * error;
        values += value * value;
      }
      of_task = {errors, values};
    });
  }
  double errors = 0, values = 0;
  for (const auto& of_task : squares) {
    errors += of_task[0];
    values += of_task[1];
  }
  return errors == 0 ? 0 : std::isnan(errors / values) ? kInfinity : std::sqrt(errors / values);
}

Verdict Reference::compare(const Matrix& d, bool exact) const {
  Verdict real = compare(d.part(0), expected_[0], exact);
  if (!facts(d.type).complex()) return real;
  Verdict imaginary = compare(d.part(1), expected_[1], exact);
  if (real.error >= imaginary.error) return real;
  if (!imaginary.ok()) imaginary.message.insert(0, "the imaginary part of ");
  return imaginary;
}

Verdict Reference::compare(const Matrix& d, const std::vector<Expected>& expected,
                           bool exact) const {
  if (!whole_) {
    if (Verdict verdict = scan_for_unwritten(d); !verdict.ok()) return verdict;
  }
  const auto error_at = [&](std::int64_t i) {
    const Place at = place_of(i, sample_);
    const double found = d.get(at.row, at.col, at.batch);
    const auto [value, tolerance] = expected[i];
    if (exact) return same(found, rounded(d.type, value)) ? 0 : kInfinity;
    return error_of(found, value, tolerance, d.type);
  };
  Worst worst;
  std::atomic<std::int64_t> wrong = 0;
  parallel_for(sample_.size(), kElementsPerTask, [&](std::int64_t i, std::int64_t end) {
    double largest = 0;
    std::int64_t wrong_here = 0;
    for (; i < end; ++i) {
      const double error = error_at(i);
      if (error > 1) ++wrong_here;
      if (error <= largest) continue;
      largest = error;
      worst.report(error, i);
    }
    wrong += wrong_here;
  });
  if (wrong == 0) return {worst.error};
  const auto [value, tolerance] = expected[worst.index];
  return {worst.error, formatted("{}, not {} +- {:.3g}; {} of {} checked elements are wrong",
                                 describe(d, place_of(worst.index, sample_)), value,
                                 exact ? 0 : tolerance, wrong.load(), sample_.size())};
}

}  // namespace wavemm::harness
