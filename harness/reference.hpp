#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/fused_values.hpp"

namespace wavemm::harness {

struct Verdict {
  double error = 0;     ///< The worst, as a fraction of the tolerance; infinite for a wrong NaN.
  std::string message;  ///< If not ok(): the worst element, its value and the right one.

  [[nodiscard]] bool ok() const { return error <= 1; }
};

/// The right D, computed once in f64, to judge any number of results by.
class Reference {
 public:
  /// Multiply-adds: about 0.1 s on two cores.
  static constexpr double kDefaultBudget = 0x1p29;

  /// Reads A, B and C from host memory now, as far as alpha and beta call for them. Uses only the
  /// sizes and type of D. Give the DeviceInfo for `summation`. See Sample for `budget`.
  Reference(const Product& product, const Summation& summation, double budget = kDefaultBudget);

  /// Judges a result in host memory, of any strides. If the reference is a sample, a NaN or an
  /// element still made of unwritten_byte() fails too, wherever it lies.
  [[nodiscard]] Verdict check(const Matrix& d) const { return compare(d, false); }

  /// Like check(), but each element must be the exact result, rounded once to D's type.
  [[nodiscard]] Verdict check_exact(const Matrix& d) const { return compare(d, true); }

  /// Judges a fusion's outputs beside D, in host memory.
  [[nodiscard]] Verdict check_other_outputs(const Fusion& fusion) const;

  /// The root of the summed squared errors over that of the right values, on the checked elements.
  [[nodiscard]] double relative_error(const Matrix& d) const;

  [[nodiscard]] bool whole() const { return whole_; }

 private:
  [[nodiscard]] Verdict compare(const Matrix& d, bool exact) const;
  [[nodiscard]] Verdict compare(const Matrix& d, const std::vector<Expected>& expected,
                                bool exact) const;

  Sample sample_;
  bool whole_;
  std::vector<std::vector<Expected>> expected_;  ///< For each part.
  std::optional<FusedValues> fused_;
};

}  // namespace wavemm::harness
