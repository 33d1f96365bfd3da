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

/// `unit` is from -1 to 1. An integer type stretches that over its range.
double stretched(Type type, double unit) {
  if (!facts(type).integer()) return unit;
  return type == Type::i4 ? 8 * unit : type == Type::u8 ? 128 + 128 * unit : 128 * unit;
}

/// The value with this share of a uniform or positive distribution below it.
double uniform_value(Type type, Distribution distribution, double share) {
  if (!facts(type).integer()) return distribution == Distribution::positive ? share : share - 0.5;
  const bool only_upper_half = distribution == Distribution::positive && type != Type::u8;
  return std::floor(stretched(type, only_upper_half ? share : 2 * share - 1));
}

double quantile(Type type, Distribution distribution, int index) {
  if (distribution == Distribution::small_integers) return index % 7 - (type == Type::u8 ? 0 : 3);
  if (distribution != Distribution::normal) {
    return uniform_value(type, distribution, (index + 0.5) / kQuantiles);
  }
  const double middle = (normal_quantiles()[index] + normal_quantiles()[index + 1]) / 2;
  return facts(type).integer() ? stretched(type, middle / 4) : middle;
}

/// kQuantiles equally likely elements.
const void* element_table(Type type, Distribution distribution) {
  static std::mutex mutex;
  static std::map<std::pair<Type, Distribution>, std::vector<std::byte>> tables;
  const std::scoped_lock lock(mutex);
  std::vector<std::byte>& table = tables[{type, distribution}];
  if (table.empty()) {
    table.resize(kQuantiles * facts(type).bits() / 8);
    for (int i = 0; i < kQuantiles; ++i)
      store(type, table.data(), quantile(type, distribution, i), i);
  }
  return table.data();
}

/// The fast way, for a type that the host can assign.
template <class Element, class FromBits>
void draw(const Matrix& matrix, std::uint64_t state, const FromBits& from_bits) {
  for_each_run(matrix, [=](const Run run) {
    auto* elements = reinterpret_cast<Element*>(run.first);
    for (std::int64_t i = 0; i < run.count; ++i) {
      elements[i * run.stride] =
          static_cast<Element>(from_bits(random_bits(state, run.index + i * run.index_step)));
    }
  });
}

template <class FromIndex>
void store_each(const Matrix& matrix, const FromIndex& from_index) {
  for_each_run(matrix, [&](const Run run) {
    for (std::int64_t i = 0; i < run.count; ++i) {
      store(matrix.type, run.first, from_index(run.index + i * run.index_step),
            run.offset + i * run.stride);
    }
  });
}

/// Values between the quantiles fill the whole significand of an f32 or an f64.
template <class Element>
void draw_wide(const Matrix& matrix, Distribution distribution, std::uint64_t state) {
  if (distribution != Distribution::normal) {
    return draw<Element>(matrix, state, [=](std::uint64_t bits) {
      return uniform_value(Type::f64, distribution, static_cast<double>(bits >> 1) * 0x1p-63);
    });
  }
  draw<Element>(matrix, state, [quantiles = normal_quantiles().data()](std::uint64_t bits) {
    constexpr std::int64_t kOne = std::int64_t{1} << kFractionBits;
    const double fraction = static_cast<double>(static_cast<std::int64_t>(bits % kOne)) / kOne;
    const double* low = quantiles + (bits >> kFractionBits);
    return low[0] + fraction * (low[1] - low[0]);
  });
}

void draw_real(const Matrix& matrix, Distribution distribution, std::uint64_t state) {
  if (distribution != Distribution::small_integers) {
    if (matrix.type == Type::f32) return draw_wide<float>(matrix, distribution, state);
    if (matrix.type == Type::f64) return draw_wide<double>(matrix, distribution, state);
  }
  const void* table = element_table(matrix.type, distribution);
  if (matrix.type == Type::i4) {
    return store_each(matrix, [=](std::int64_t index) {
      const std::uint64_t choice = random_bits(state, index) >> kFractionBits;
      return load(Type::i4, table, static_cast<std::int64_t>(choice));
    });
  }
  with_bits_of(matrix.type, [&]<class Bits>(Bits) {
    draw<Bits>(matrix, state, [=](std::uint64_t bits) {
      return static_cast<const Bits*>(table)[bits >> kFractionBits];
    });
  });
}

/// Without the elements that a stride of 0 repeats.
Matrix distinct(Matrix matrix) {
  if (matrix.row_stride == 0) matrix.rows = 1;
  if (matrix.col_stride == 0) matrix.cols = 1;
  if (matrix.batch_stride == 0) matrix.batches = 1;
  return matrix;
}

}  // namespace

void generate(const Matrix& matrix, Distribution distribution, std::uint64_t seed) {
  if (matrix.empty()) return;
  if (distribution == Distribution::zero) return fill(matrix, 0);
  const bool sine = distribution == Distribution::sine;
  for (int index = 0; index < facts(matrix.type).parts; ++index) {
    const Matrix part = distinct(matrix).part(index);
    if (sine || distribution == Distribution::cosine) {
      // An imaginary part takes the other function.
      store_each(part, [&](std::int64_t element) {
        const auto angle = static_cast<double>(element);
        return stretched(part.type, sine == (index == 0) ? std::sin(angle) : std::cos(angle));
      });
    } else {
      draw_real(part, distribution, random_bits(seed, index));
    }
  }
}

void fill(const Matrix& matrix, double value) {
  if (matrix.empty()) return;
  for (int index = 0; index < facts(matrix.type).parts; ++index) {
    store_each(distinct(matrix).part(index), [=](std::int64_t) { return index == 0 ? value : 0; });
  }
}

}  // namespace wavemm::harness
