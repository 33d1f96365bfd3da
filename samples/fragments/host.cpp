#include "host.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <future>
#include <random>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace samples {
namespace {

// Every sample's grid then fits every GPU.
constexpr int kLargestSize = 1000000;

// Enough to use each row of B several times while it is in the cache.
constexpr std::size_t kRowsAtOnce = 32;

void add_rows_of_product(Matrix& sums, const Matrix& a, const Matrix& b, std::size_t first) {
  const std::size_t end = std::min(first + kRowsAtOnce, a.rows);
  for (std::size_t k = 0; k < a.cols; ++k) {
    for (std::size_t row = first; row < end; ++row) {
      const double factor = a(row, k);
      for (std::size_t col = 0; col < b.cols; ++col) sums(row, col) += factor * b(k, col);
    }
  }
}

}  // namespace

std::vector<int> parse_sizes(const std::vector<std::string>& words, const std::vector<Size>& sizes,
                             bool simulated) {
  std::vector<int> values;
  std::string names;
  for (const Size& size : sizes) {
    values.push_back(simulated ? size.simulated : size.on_gpu);
    names += std::string(" ") + size.name;
  }
  if (!words.empty() && words.size() != sizes.size()) {
    throw std::invalid_argument("give no arguments, or these sizes:" + names);
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    const char* end = words[i].data() + words[i].size();
    const auto [stop, error] = std::from_chars(words[i].data(), end, values[i]);
    if (error != std::errc() || stop != end || values[i] < sizes[i].least ||
        values[i] > kLargestSize) {
      throw std::invalid_argument(std::string(sizes[i].name) + " must be a whole number from " +
                                  std::to_string(sizes[i].least) + " to " +
                                  std::to_string(kLargestSize) + ", not '" + words[i] + "'");
    }
  }
  return values;
}

Matrix random_matrix(std::size_t rows, std::size_t cols) {
  static std::mt19937_64 generator;
  std::uniform_real_distribution<double> uniform(-1, 1);
  Matrix matrix(rows, cols);
  for (double& value : matrix.values) value = uniform(generator);
  return matrix;
}

Matrix rows_of(const Matrix& matrix, std::size_t first, std::size_t count) {
  Matrix part(count, matrix.cols);
  std::copy_n(&matrix.values[first * matrix.cols], part.values.size(), part.values.begin());
  return part;
}

Matrix transposed(const Matrix& matrix) {
  Matrix result(matrix.cols, matrix.rows);
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    for (std::size_t j = 0; j < matrix.cols; ++j) result(j, i) = matrix(i, j);
  }
  return result;
}

Matrix product(const Matrix& a, const Matrix& b) {
  static const std::size_t threads = std::max(1U, std::thread::hardware_concurrency());
  const std::size_t round = threads * kRowsAtOnce;
  Matrix sums(a.rows, b.cols);
  const auto work = [&](std::size_t first) {
    for (; first < a.rows; first += round) add_rows_of_product(sums, a, b, first);
  };
  std::vector<std::future<void>> others;
  for (std::size_t first = kRowsAtOnce; first < std::min(round, a.rows); first += kRowsAtOnce) {
    others.push_back(std::async(std::launch::async, work, first));
  }
  work(0);
  for (auto& other : others) other.get();
  return sums;
}

Matrix combination(double alpha, Matrix x, double beta, const Matrix& y) {
  for (std::size_t i = 0; i < x.values.size(); ++i) {
    x.values[i] = alpha * x.values[i] + beta * y.values[i];
  }
  return x;
}

std::string find_errors(const std::vector<double>& result, const Matrix& expected,
                        Tolerance tolerance) {
  // Such sums seldom pass `root`. Errors of rounding grow as the root of the number of terms, and
  // those of matrix units, which truncate, as the number itself.
  const double root = std::sqrt(tolerance.terms);
  const double of_sum = std::ldexp(root * (8 * root + tolerance.terms / 4.0), -tolerance.sum_bits);
  const double relative = std::ldexp(2.0, -tolerance.result_bits);

  std::size_t count = 0, first = 0;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    const double wanted = expected.values[i];
    const bool right = std::abs(result.at(i) - wanted) <= of_sum + relative * std::abs(wanted);
    if (!right && count++ == 0) first = i;
  }
  if (count == 0) return {};
  std::ostringstream text;
  text.precision(17);
  text << count << " of " << result.size() << " elements; (" << first / expected.cols << ", "
       << first % expected.cols << ") is " << result[first] << ", not " << expected.values[first];
  return text.str();
}

}  // namespace samples
