/** @file
 * What the samples do on the host alone: read sizes, make inputs, and compute and check references.
 */
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace samples {

/// A size that the command line may give.
struct Size {
  const char* name;
  int on_gpu, simulated;  ///< The defaults.
  int least = 1;
};

/// Either all sizes are given, or none. Throws std::invalid_argument, which tells the usage.
std::vector<int> parse_sizes(const std::vector<std::string>& words, const std::vector<Size>& sizes,
                             bool simulated);

/// Row-major, with no gaps.
struct Matrix {
  Matrix(std::size_t row_count, std::size_t col_count)
      : rows(row_count), cols(col_count), values(rows * cols) {}

  double& operator()(std::size_t row, std::size_t col) { return values[row * cols + col]; }
  double operator()(std::size_t row, std::size_t col) const { return values[row * cols + col]; }

  std::size_t rows, cols;
  std::vector<double> values;
};

/// Uniform between -1 and 1, and the same on every run.
Matrix random_matrix(std::size_t rows, std::size_t cols);

Matrix rows_of(const Matrix& matrix, std::size_t first, std::size_t count);
Matrix transposed(const Matrix& matrix);
Matrix product(const Matrix& a, const Matrix& b);

/// alpha * x + beta * y.
Matrix combination(double alpha, Matrix x, double beta, const Matrix& y);

/// What rounding can do to a sum of `terms` products of random_matrix()'s numbers.
struct Tolerance {
  int terms;
  int sum_bits, result_bits;  ///< Of the two types' significands.
};

/// Describes the elements that are NaN or out of tolerance. Empty if there are none.
std::string find_errors(const std::vector<double>& result, const Matrix& expected,
                        Tolerance tolerance);

}  // namespace samples
