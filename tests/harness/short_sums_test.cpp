// The tolerance against a model of NVIDIA's matrix units: fp8 sums, tf32 and the split of f32.
#include <gtest/gtest.h>

#include <cmath>
#include <span>

#include "harness/reference.hpp"
#include "tests/harness/host_matrix.hpp"

namespace wavemm::harness {
namespace {

using Terms = std::span<const double>;

DeviceInfo card(const char* arch, int step) {
  DeviceInfo info;
  info.backend = WAVEMM_BACKEND_CUDA;
  info.arch = arch;
  info.truncating_sum_step = step;
  return info;
}

const DeviceInfo kHopper = card("sm_90a", 16);
const DeviceInfo kAmpere = card("sm_80", 8);

/// Towards zero, `bits` below the leading bit of `largest`.
double cut(double value, double largest, int bits) {
  if (largest == 0) return 0;
  const double step = std::ldexp(1, std::ilogb(largest) - bits);
  return std::trunc(value / step) * step;
}

/// Adds `step` terms at a time to a running sum, after cutting all of them to `bits` below the
/// largest.
struct Unit {
  std::size_t step;
  int bits;

  [[nodiscard]] double sum(Terms terms) const {
    double total = 0;
    for (std::size_t first = 0; first < terms.size(); first += step) {
      const Terms group = terms.subspan(first, std::min(step, terms.size() - first));
      double largest = std::abs(total);
      for (const double term : group) largest = std::max(largest, std::abs(term));
      total = cut(total, largest, bits);
      for (const double term : group) total += cut(term, largest, bits);
      total = cut(total, total, std::min(bits, 23));
    }
    return total;
  }

  /// The sum moves to f32, and the unit starts afresh, every `period` terms.
  [[nodiscard]] double promoted_sum(Terms terms, std::size_t period) const {
    float total = 0;
    for (std::size_t first = 0; first < terms.size(); first += period) {
      total +=
          static_cast<float>(sum(terms.subspan(first, std::min(period, terms.size() - first))));
    }
    return total;
  }
};

constexpr Unit kFp8Unit{32, 13};
constexpr Unit kAmpereUnit{8, 24};

struct Model {
  Model(Type input, std::int64_t k, Distribution distribution)
      : a(input, kSide, k), b(input, k, kSide), d(Type::f32, kSide, kSide) {
    generate(a, distribution, 1);
    generate(b, distribution, 2);
  }

  /// `expand(x, y, terms)` appends the terms that stand for x * y.
  void multiply(const auto& expand, const auto& sum) const {
    d.assign([&](std::int64_t i, std::int64_t j, auto) {
      std::vector<double> terms;
      for (std::int64_t p = 0; p < a.cols; ++p) expand(a.get(i, p), b.get(p, j), terms);
      return sum(terms);
    });
  }

  void multiply_fp8(std::size_t period) const {
    multiply([](double x, double y, auto& terms) { terms.push_back(x * y); },
             [=](Terms terms) { return kFp8Unit.promoted_sum(terms, period); });
  }

  [[nodiscard]] double error_on(const DeviceInfo& device,
                                wavemm_math math = WAVEMM_MATH_DEFAULT) const {
    return Reference({.a = a, .b = b, .c = d, .d = d, .math = math}, device).check(d).error;
  }

  static constexpr std::int64_t kSide = 16;
  HostMatrix a, b, d;
};

constexpr std::array kDistributions{Distribution::normal, Distribution::positive};

TEST(ShortSums, OfFp8PassOnlyOnHopper) {
  for (const Distribution distribution : kDistributions) {
    for (const std::int64_t k : {7, 32, 128, 1024}) {
      const Model model(Type::e4m3, k, distribution);
      model.multiply_fp8(128);
      EXPECT_LT(model.error_on(kHopper), 0.5) << k;
      EXPECT_GT(model.error_on(kAmpere), 1) << k;
    }
  }
}

TEST(ShortSums, ThatNeverReachF32PassOnlyWhenAskedFor) {
  for (const Distribution distribution : kDistributions) {
    const Model model(Type::e4m3, 4096, distribution);
    model.multiply_fp8(4096);
    EXPECT_LT(model.error_on(kAmpere, WAVEMM_MATH_FAST_SUMS), 0.75);
    if (distribution == Distribution::positive) {
      EXPECT_GT(model.error_on(kHopper), 1);
    }
    model.d.fill(0);
    EXPECT_GT(model.error_on(kHopper, WAVEMM_MATH_FAST_SUMS), 1);
  }
}

TEST(ShortSums, AfterOneLargeProductMustReachF32Every128) {
  const Model model(Type::e4m3, 1024, Distribution::zero);
  model.a.assign([](auto, auto p, auto) { return p == 0 ? 256 : 1; });
  model.b.assign([](auto p, auto, auto) { return p == 0 ? 128 : 0.75; });
  model.multiply_fp8(128);
  EXPECT_LT(model.error_on(kHopper), 1);
  model.multiply_fp8(256);
  EXPECT_GT(model.error_on(kHopper), 1);
}

TEST(ShortSums, TruncatedTf32PassesOnlyWhenAskedFor) {
  for (const Distribution distribution : kDistributions) {
    const Model model(Type::f32, 512, distribution);
    model.multiply(
        [](double x, double y, auto& terms) { terms.push_back(cut(x, x, 10) * cut(y, y, 10)); },
        [](Terms terms) { return kAmpereUnit.sum(terms); });
    EXPECT_LT(model.error_on(kAmpere, WAVEMM_MATH_TF32), 0.75);
    EXPECT_GT(model.error_on(kAmpere, WAVEMM_MATH_SPLIT), 1);
  }
}

void six_products(double x, double y, std::vector<double>& terms) {
  const auto split = [](double value) {
    const double high = rounded(Type::bf16, value);
    const double middle = rounded(Type::bf16, value - high);
    return std::array{high, middle, value - high - middle};
  };
  const std::array xs = split(x), ys = split(y);
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; i + j < 3; ++j) terms.push_back(xs[i] * ys[j]);
  }
}

TEST(ShortSums, OfASplitPassOnlyWhenAskedForAndNeverOnHopper) {
  const Model model(Type::f32, 2048, Distribution::positive);
  model.multiply(six_products, [](Terms terms) { return kAmpereUnit.sum(terms); });
  EXPECT_LT(model.error_on(kAmpere, WAVEMM_MATH_SPLIT), 0.75);
  EXPECT_GT(model.error_on(kAmpere), 1);
  EXPECT_GT(model.error_on(kHopper, WAVEMM_MATH_SPLIT), 1);
}

}  // namespace
}  // namespace wavemm::harness
