#include "tests/conformance/values.hpp"

#include <cmath>

namespace wavemm::conformance {
namespace {

using harness::Distribution;
using harness::Matrix;
using harness::Product;
using Exponents = std::function<int(std::int64_t row, std::int64_t col)>;

void scale(const Matrix& matrix, const Exponents& exponent_at) {
  for (int index = 0; index < facts(matrix.type).parts; ++index) {
    const Matrix part = matrix.part(index);
    assign(part, [&](auto row, auto col) {
      return std::ldexp(part.get(row, col), exponent_at(row, col));
    });
  }
}

Edit scaling(const Exponents& of_a, const Exponents& of_b) {
  return [=](const Product& p) {
    scale(p.a, of_a);
    scale(p.b, of_b);
  };
}

}  // namespace

void assign(const Matrix& matrix,
            const std::function<double(std::int64_t row, std::int64_t col)>& value_at) {
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    for (std::int64_t col = 0; col < matrix.cols; ++col) {
      matrix.set(row, col, 0, value_at(row, col));
    }
  }
}

void assign(const Matrix& matrix, double value) {
  for (int part = 0; part < facts(matrix.type).parts; ++part) {
    assign(matrix.part(part), [=](auto, auto) { return value; });
  }
}

void make_diagonal(const Matrix& matrix, const std::function<double(std::int64_t)>& value_at) {
  assign(matrix, [&](auto row, auto col) { return row == col ? value_at(row) : 0; });
  if (facts(matrix.type).complex()) assign(matrix.part(1), 0);
}

Values exactly(const Edit& edit) { return {Distribution::small_integers, true, edit}; }

Values constants(double a, double b) {
  return exactly([=](const Product& p) {
    assign(p.a, a);
    assign(p.b, b);
  });
}

std::vector<Values> both_ways_after(const Edit& edit) {
  std::vector<Values> values = kBothWays;
  for (Values& way : values) way.edit = edit;
  return values;
}

std::vector<Values> special_values() {
  return {constants(kInfinity, kInfinity),
          exactly([](const Product& p) { p.a.set(5, p.a.cols - 1, 0, kNan); }),
          exactly([](const Product& p) { p.c.set(0, 7, 0, kNan); }),
          // It meets zeros, and both signs.
          exactly([](const Product& p) { p.b.set(0, p.b.cols - 1, p.b.batches - 1, -kInfinity); })};
}

Values extremes_times_identity() {
  const auto edit = [](const Product& p) {
    const bool f32 = part_type(p.a.type) == harness::Type::f32;
    const double largest =
        f32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
    const double least = smallest_step(p.a.type);
    p.a.set(0, 0, 0, largest);
    p.a.set(1, 1, 0, -largest * (1 - 0x1p-20));
    p.a.set(2, 2, 0, least);
    p.a.set(3, 3, 0, least * 12345);
    make_diagonal(p.b, [](auto) { return 1; });
  };
  return {Distribution::normal, true, edit};
}

std::vector<Values> at_every_scale() {
  const auto by = [](int exponent) { return [=](auto, auto) { return exponent; }; };
  const auto by_row = [](std::int64_t row, auto) { return static_cast<int>(row % 121) - 60; };
  const auto by_col = [=](auto row, auto col) { return by_row(col, row); };
  const auto against_row = [=](auto row, auto col) { return -by_row(row, col); };
  std::vector<Values> values{exactly(scaling(by(-74), by(-74)))};  // Its sums are subnormal.
  for (const Edit& edit :
       {scaling(by_row, by(0)), scaling(by_col, by(0)), scaling(by_col, against_row),
        scaling(by(124), by(-4)), scaling(by(-130), by(100))}) {
    values.push_back({Distribution::normal, false, edit});
  }
  return values;
}

}  // namespace wavemm::conformance
