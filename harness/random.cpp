// A hash of an element's index picks a quantile from a table, which is far faster than sampling.
#include "harness/random.hpp"

#include <cmath>
#include <map>
#include <mutex>
#include <numbers>
#include <utility>
#include <vector>

namespace wavemm::harness {
namespace {

constexpr int kIndexBits = 14;
constexpr int kQuantiles = 1 << kIndexBits;
constexpr int kFractionBits = 64 - kIndexBits;

/// kQuantiles + 1 values that cut the normal distribution into equally likely pieces.
const std::vector<double>& normal_quantiles() {
  static const std::vector<double> quantiles = [] {
    std::vector<double> values(kQuantiles + 1);
    double x = 0;
    for (int i = 1; i <= kQuantiles / 2; ++i) {
      const double mass = static_cast<double>(i) / (kQuantiles + 1);
      for (int newton_step = 0; newton_step < 3; ++newton_step) {
        const double density = std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi);
        x += (mass - std::erf(x / std::numbers::sqrt2) / 2) / density;
      }
      values[kQuantiles / 2 + i] = x;
      values[kQuantiles / 2 - i] = -x;
    }
    return values;
  }();
  return quantiles;
}

double quantile(Type type, Distribution distribution, int index) {
  if (distribution == Distribution::small_integers) return index % 7 - 3;
  const double middle = (normal_quantiles()[index] + normal_quantiles()[index + 1]) / 2;
  return facts(type).integer() ? 32 * middle : middle;
}

/// kQuantiles equally likely elements.
const void* element_table(Type type, Distribution distribution) {
  static std::mutex mutex;
  static std::map<std::pair<Type, Distribution>, std::vector<std::byte>> tables;
  const std::scoped_lock lock(mutex);
  std::vector<std::byte>& table = tables[{type, distribution}];
  if (table.empty()) {
    const std::size_t bytes = facts(type).bytes;
    table.resize(kQuantiles * bytes);
    for (int i = 0; i < kQuantiles; ++i) {
      store(type, &table[i * bytes], quantile(type, distribution, i));
    }
  }
  return table.data();
}

template <class Element, class FromBits>
void fill(const Matrix& matrix, std::uint64_t seed, const FromBits& from_bits) {
  const std::uint64_t state = random_bits(seed, 0);
  for_each_run(matrix, [=](const Run run) {
    auto* elements = reinterpret_cast<Element*>(run.first);
    for (std::int64_t i = 0; i < run.count; ++i) {
      elements[i * run.stride] =
          static_cast<Element>(from_bits(random_bits(state, run.index + i * run.index_step)));
    }
  });
}

}  // namespace

void generate(const Matrix& matrix, Distribution distribution, std::uint64_t seed) {
  if (matrix.empty()) return;
  Matrix distinct = matrix;
  if (matrix.row_stride == 0) distinct.rows = 1;
  if (matrix.col_stride == 0) distinct.cols = 1;
  if (matrix.batch_stride == 0) distinct.batches = 1;

  const bool wide = matrix.type == Type::f32 || matrix.type == Type::f64;
  if (wide && distribution == Distribution::normal) {
    // Values between the quantiles fill the whole significand.
    const auto interpolate = [quantiles = normal_quantiles().data()](std::uint64_t bits) {
      constexpr std::int64_t kOne = std::int64_t{1} << kFractionBits;
      const double fraction = static_cast<double>(static_cast<std::int64_t>(bits % kOne)) / kOne;
      const double* low = quantiles + (bits >> kFractionBits);
      return low[0] + fraction * (low[1] - low[0]);
    };
    return matrix.type == Type::f32 ? fill<float>(distinct, seed, interpolate)
                                    : fill<double>(distinct, seed, interpolate);
  }
  with_bits_of(matrix.type, [&]<class Bits>(Bits) {
    const auto* table = static_cast<const Bits*>(element_table(matrix.type, distribution));
    fill<Bits>(distinct, seed, [=](std::uint64_t bits) { return table[bits >> kFractionBits]; });
  });
}

}  // namespace wavemm::harness
