// The inputs of a trial.
#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "harness/product.hpp"
#include "harness/random.hpp"

namespace wavemm::conformance {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

using Edit = std::function<void(const harness::Product&)>;

/// How a trial gets its inputs, and how its result is judged.
struct Values {
  harness::Distribution distribution;
  bool exact;      ///< D must be the true result rounded once, and not merely within tolerance.
  Edit edit = {};  ///< Changes the random inputs.
};

inline const Values kIntegers{harness::Distribution::small_integers, true};
inline const Values kRandom{harness::Distribution::normal, false};
/// Sums that only grow, so that errors in one direction add up.
inline const Values kPositive{harness::Distribution::positive, false};
inline const std::vector<Values> kBothWays{kIntegers, kRandom};

/// Sets each element of the first matrix of a batch, or its real part.
void assign(const harness::Matrix& matrix,
            const std::function<double(std::int64_t row, std::int64_t col)>& value_at);
/// Sets all parts.
void assign(const harness::Matrix& matrix, double value);

/// Makes the first matrix real and diagonal.
void make_diagonal(const harness::Matrix& matrix,
                   const std::function<double(std::int64_t)>& value_at);

/// Small integers, changed in a way that leaves every sum exact.
Values exactly(const Edit& edit);
Values constants(double a, double b);
std::vector<Values> both_ways_after(const Edit& edit);

/// Infinities and NaNs in real operands, C among them.
std::vector<Values> special_values();

/// A has the largest and the least values of f32 or f64, and B is the identity.
Values extremes_times_identity();

/// Rows and columns that span 2^-60 to 2^60, and values near both ends of f32's range.
std::vector<Values> at_every_scale();

}  // namespace wavemm::conformance
