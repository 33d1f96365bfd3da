#pragma once

#include <vector>

#include "harness/matrix.hpp"
#include "harness/sample.hpp"

namespace wavemm::harness {

/// Of the real products that make up an element of A * B, or one part of a complex element.
struct Sums {
  double products = 0, squares = 0;

  void operator+=(const Sums& other) {
    products += other.products;
    squares += other.squares;
  }
};

/// For one part of each sampled element, in f64.
std::vector<Sums> multiply(const Matrix& a, const Matrix& b, const Sample& sample, int part);

}  // namespace wavemm::harness
