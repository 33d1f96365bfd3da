#include "bench/input/initialization.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "core/error.hpp"
#include "core/number.hpp"

namespace wavemm::bench {
namespace {

using harness::Distribution;
using harness::Type;
using Fills = std::array<Fill, 3>;

double unit(std::uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

Fill constant(double value) {
  return {.draw = [=](std::uint64_t) { return value; }};
}

Fill integers(int least, int most) {
  return {.draw = [=](auto bits) { return least + std::floor(unit(bits) * (most - least + 1)); }};
}

Fill uniform(double least, double most) {
  return {.draw = [=](std::uint64_t bits) { return std::lerp(least, most, unit(bits)); }};
}

Fill normal(double mean, double deviation) {
  return {.draw = [=](std::uint64_t bits) {
    const double radius = std::sqrt(-2 * std::log(1 - unit(bits)));
    return mean + deviation * radius * std::cos(2 * std::numbers::pi * unit(bits << 32));
  }};
}

/// Either sign, and a binomial exponent from -reach to reach.
Fill powers_of_two(int reach) {
  return {.draw = [=](std::uint64_t bits) {
    const int exponent = std::popcount(bits >> (64 - 2 * reach)) - reach;
    return std::ldexp(bits % 2 == 0 ? 1.0 : -1.0, exponent);
  }};
}

Fills all(const Fill& fill) { return {fill, fill, fill}; }

Fills random_integers(Dialect dialect, Type input) {
  if (dialect == Dialect::own) return all({Distribution::small_integers});
  const bool by_type = dialect != Dialect::mblas;
  Fills fills = all(by_type && facts(input).bytes == 2 ? integers(-2, 2)
                    : by_type && input == Type::i8     ? integers(1, 3)
                                                       : integers(1, 10));
  fills[1].checkerboard = true;
  return fills;
}

Fills trigonometric(Dialect dialect) {
  const Fill sine{Distribution::sine}, cosine{Distribution::cosine};
  if (dialect == Dialect::rocblas) return {cosine, sine, sine};
  return {sine, cosine, dialect == Dialect::hipblaslt ? sine : cosine};
}

/// The numbers in "stem_1_2", if `name` has that form with this many.
std::optional<std::vector<double>> parameters(std::string_view name, std::string_view stem,
                                              std::size_t count) {
  if (!name.starts_with(stem)) return std::nullopt;
  std::vector<double> numbers;
  for (const std::string_view part : split(name.substr(stem.size()), '_')) {
    numbers.push_back(parse_number<double>(part).value_or(NAN));
    if (!std::isfinite(numbers.back())) return std::nullopt;
  }
  return numbers.size() == count ? std::optional(numbers) : std::nullopt;
}

Fills fills_named(const std::string& name, const Reader& read, Dialect dialect, Type input) {
  constexpr int kUsualReach = 10, kMostReach = 31;
  if (name == "norm_dist" || name == "normal_float") return all({Distribution::normal});
  if (name == "positive" || name == "uniform_01" || name == "blasgemm" || name == "uniform_dist") {
    return all({Distribution::positive});
  }
  if (name == "hpl") return all({Distribution::uniform});
  if (name == "zero") return all({Distribution::zero});
  if (name == "rand_int") return random_integers(dialect, input);
  if (name == "rand_int_zero_one") return all(integers(0, 1));
  if (name == "trig_float") return trigonometric(dialect);
  if (name == "pow2_binomial") return all(powers_of_two(kUsualReach));
  if (name == "constant") {
    return {constant(read.number("constant_a", 1)), constant(read.number("constant_b", 1)),
            constant(read.number("constant_c", 1))};
  }
  // Near the largest f16, and near the least normal one.
  if (name == "special") return {constant(0x1.fep15), constant(0x1.fep-15), integers(-2, 2)};
  if (const auto p = parameters(name, "norm_dist_", 2)) return all(normal(p->at(0), p->at(1)));
  if (const auto p = parameters(name, "uniform_dist_", 2)) return all(uniform(p->at(0), p->at(1)));
  if (const auto p = parameters(name, "pow2_binomial_", 1);
      p && p->at(0) >= 1 && p->at(0) <= kMostReach) {
    return all(powers_of_two(static_cast<int>(p->at(0))));
  }
  if (name == "denorm" || name == "denorm2") {
    fail(WAVEMM_UNSUPPORTED, "initialization is {}, which the bench cannot generate", name);
  }
  read.refuse("initialization",
              "one of norm_dist[_MEAN_SD], uniform_dist[_LO_HI], positive, hpl, rand_int, "
              "rand_int_zero_one, trig_float, pow2_binomial[_N], constant, zero, special");
}

}  // namespace

void Fill::apply(harness::Matrix matrix, std::uint64_t seed) const {
  const harness::Matrix stored = matrix.row_stride == 1 ? matrix : matrix.transposed();
  if (matrix.batches > 1 && matrix.batch_stride < stored.col_stride * stored.cols) {
    // The matrices may share elements, which two threads must not write.
    const auto span =
        static_cast<std::int64_t>(matrix.span_bytes()) * 8 / facts(matrix.type).bits();
    matrix = {matrix.data, matrix.type, span, 1, 1, 1, span, span};
  }
  if (!draw) return generate(matrix, distribution, seed);
  for (int index = 0; index < facts(matrix.type).parts; ++index) {
    const harness::Matrix part = matrix.part(index);
    const std::uint64_t state = harness::random_bits(seed, index);
    for_each_run(part, [&](const harness::Run run) {
      const std::int64_t diagonal = run.index % part.rows + run.index / part.rows % part.cols;
      for (std::int64_t i = 0; i < run.count; ++i) {
        const double value = draw(harness::random_bits(state, run.index + i * run.index_step));
        const bool negated = checkerboard && (diagonal + i) % 2 == 0;
        store(part.type, run.first, negated ? -value : value, run.offset + i * run.stride);
      }
    });
  }
}

Initialization read_initialization(const Reader& read, Dialect dialect, std::string_view fallback,
                                   Type input) {
  const std::string name = lower_case(read.text("initialization", fallback));
  const auto [a, b, c] = fills_named(name, read, dialect, input);
  return {name, a, b, c};
}

}  // namespace wavemm::bench
