#include "bench/input/case.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <span>

#include "core/error.hpp"
#include "core/number.hpp"

namespace wavemm::bench {
namespace {

using harness::Distribution;
using harness::Matrix;
using harness::Type;

// Far past any memory, and far from overflowing a count of bytes.
constexpr std::int64_t kMaxElements = std::int64_t{1} << 48;
constexpr std::int64_t kMaxIters = 1'000'000'000;
constexpr std::int64_t kMaxRotatingMib = 1 << 24;
constexpr std::int64_t kMaxSolutions = 256;

template <class Value>
struct Choice {
  std::string_view name;
  Value value;
};

constexpr auto kComputeTypes = std::to_array<Choice<Type>>({{"f16_r", Type::f16},
                                                            {"bf16_r", Type::bf16},
                                                            {"f32_r", Type::f32},
                                                            {"f64_r", Type::f64},
                                                            {"f8_r", Type::e4m3},
                                                            {"bf8_r", Type::e5m2},
                                                            {"i8_r", Type::i8},
                                                            {"i32_r", Type::i32},
                                                            {"h", Type::f16},
                                                            {"s", Type::f32},
                                                            {"d", Type::f64},
                                                            {"xf32_r", Type::tf32}});
constexpr auto kElementTypes = std::span(kComputeTypes).first(kComputeTypes.size() - 1);
constexpr auto kTransposes = std::to_array<Choice<bool>>({{"N", false}, {"T", true}, {"C", true}});
constexpr auto kDistributions = std::to_array<Choice<Distribution>>(
    {{"norm_dist", Distribution::normal}, {"rand_int", Distribution::small_integers}});
constexpr auto kFunctions = std::to_array<Choice<bool>>(
    {{"matmul"}, {"gemm"}, {"gemm_ex"}, {"gemm_strided_batched"}, {"gemm_strided_batched_ex"}});

/// Typed values of settings. Each function returns `fallback` if the key was not given.
class Reader {
 public:
  explicit Reader(const Settings& settings) : settings_(&settings) {}

  [[nodiscard]] const std::string* text(std::string_view key) const {
    const auto found = settings_->find(key);
    return found == settings_->end() ? nullptr : &found->second.front();
  }

  [[nodiscard]] std::int64_t integer(std::string_view key, std::int64_t fallback,
                                     std::int64_t least, std::int64_t most = kMaxElements) const {
    if (text(key) == nullptr) return fallback;
    const auto value = parse_number<std::int64_t>(*text(key));
    if (!value || *value < least || *value > most) {
      refuse(key, fmt::format("a whole number from {} to {}", least, most));
    }
    return *value;
  }

  [[nodiscard]] double scalar(std::string_view key, double fallback, Type compute) const {
    const double value =
        text(key) == nullptr ? fallback : parse_number<double>(*text(key)).value_or(NAN);
    if (!std::isfinite(value)) refuse(key, "a finite number");
    if (facts(compute).integer() && rounded(compute, value) != value) {
      refuse(key, "a whole number that the compute type holds");
    }
    return value;
  }

  template <class Value, class Choices>
  Value choice(std::string_view key, Value fallback, const Choices& choices) const {
    if (text(key) == nullptr) return fallback;
    std::vector<std::string_view> names;
    for (const Choice<Value>& choice : choices) {
      if (equal_ignoring_case(choice.name, *text(key))) return choice.value;
      names.push_back(choice.name);
    }
    refuse(key, fmt::format("one of {}", fmt::join(names, ", ")));
  }

  /// A stride, for which 0 also means `packed`.
  [[nodiscard]] std::int64_t stride(const std::string& key, std::int64_t packed) const {
    const std::int64_t value = integer(key, 0, 0);
    if (value != 0 && value < packed) refuse(key, fmt::format("at least {}", packed));
    return std::max(value, packed);
  }

 private:
  [[noreturn]] void refuse(std::string_view key, const std::string& expectation) const {
    fail(WAVEMM_INVALID_ARGUMENT, "{} is '{}', but must be {}", key, *text(key), expectation);
  }

  const Settings* settings_;
};

/// Gives `matrix` the strides of a column-major operand, which is stored transposed if so flagged.
Matrix with_strides(const Reader& read, char operand, Matrix matrix, bool transposed = false) {
  const auto times = [&](std::int64_t x, std::int64_t y) {
    if (x > kMaxElements / y) {
      fail(WAVEMM_INVALID_ARGUMENT, "operand {} spans more than 2^48 elements", operand);
    }
    return x * y;
  };
  if (transposed) matrix = matrix.transposed();
  matrix.row_stride = 1;
  matrix.col_stride = read.stride(fmt::format("ld{}", operand), matrix.rows);
  const std::int64_t area = times(matrix.col_stride, matrix.cols);
  const std::int64_t stride =
      read.stride(fmt::format("stride_{}", operand), matrix.batches == 1 ? 0 : area);
  matrix.batch_stride = matrix.batches == 1 ? area : stride;
  times(matrix.batch_stride, matrix.batches);
  return transposed ? matrix.transposed() : matrix;
}

harness::Product read_product(const Reader& read, bool transpose_a, bool transpose_b) {
  const std::int64_t m = read.integer("m", 128, 1);
  const std::int64_t n = read.integer("n", 128, 1);
  const std::int64_t k = read.integer("k", 128, 1);
  const std::int64_t batches = read.integer("batch_count", 1, 1);
  const auto type = [&](std::string_view key, Type fallback) {
    return read.choice(key, fallback, kElementTypes);
  };
  const Type precision = type("precision", Type::f32);
  const Type a_type = type("a_type", precision);
  const Type d_type = type("d_type", type("c_type", precision));
  const Type compute = read.choice("compute_type", default_compute_type(a_type), kComputeTypes);
  return {with_strides(read, 'a', {nullptr, a_type, m, k, batches}, transpose_a),
          with_strides(read, 'b', {nullptr, type("b_type", precision), k, n, batches}, transpose_b),
          with_strides(read, 'c', {nullptr, type("c_type", d_type), m, n, batches}),
          with_strides(read, 'd', {nullptr, d_type, m, n, batches}),
          read.scalar("alpha", 1, compute),
          read.scalar("beta", 0, compute),
          compute};
}

std::string default_name(const Case& test) {
  const harness::Product& product = test.product;
  return fmt::format("{}-{}-{}x{}x{}{}", facts(product.a.type).name, test.layout(), product.d.rows,
                     product.d.cols, product.a.cols,
                     product.d.batches > 1 ? fmt::format("-b{}", product.d.batches) : "");
}

Case read_case(const Settings& settings) {
  const Reader read(settings);
  read.choice("function", false, kFunctions);
  Case test;
  test.transpose_a = read.choice("transA", false, kTransposes);
  test.transpose_b = read.choice("transB", false, kTransposes);
  test.product = read_product(read, test.transpose_a, test.transpose_b);
  if (test.c_is_d()) test.product.c = test.product.d;
  test.distribution = read.choice("initialization", Distribution::normal, kDistributions);
  test.rotating_bytes = read.integer("rotating", 0, 0, kMaxRotatingMib) << 20;
  test.iters = read.integer("iters", 0, 0, kMaxIters);
  test.cold_iters = read.integer("cold_iters", 0, 0, kMaxIters);
  test.requested_solutions =
      static_cast<int>(read.integer("requested_solution", 1, 1, kMaxSolutions));
  if (settings.contains("plan")) test.plans = settings.at("plan");
  test.name = settings.contains("name") ? *read.text("name") : default_name(test);
  return test;
}

}  // namespace

std::string Case::family() const {
  const std::size_t slash = name.find('/');
  return slash == std::string::npos ? "" : name.substr(0, slash);
}

std::string Case::layout() const { return {transpose_a ? 'T' : 'N', transpose_b ? 'T' : 'N'}; }

double Case::operations() const {
  return 2 * static_cast<double>(product.d.rows * product.d.cols * product.d.batches) *
         static_cast<double>(product.a.cols);
}

Case make_case(const Settings& settings, const std::string& origin) {
  try {
    return read_case(settings);
  } catch (const Error& error) {
    return faulty_case(settings, origin, error.what());
  }
}

Case faulty_case(const Settings& settings, const std::string& origin, const std::string& cause) {
  return {.name = settings.contains("name") ? settings.at("name").front() : origin,
          .fault = fmt::format("{}: {}", origin, cause)};
}

}  // namespace wavemm::bench
