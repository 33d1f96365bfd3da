// The reference on integers and complex numbers, against results worked out another way.
#include <gmock/gmock.h>

#include <complex>

#include "harness/reference.hpp"
#include "tests/harness/host_matrix.hpp"

namespace wavemm::harness {
namespace {

using Complex = std::complex<double>;

Complex element(const Matrix& matrix, std::int64_t row, std::int64_t col) {
  const Complex value{matrix.get(row, col), matrix.part(1).get(row, col)};
  return matrix.conjugate ? std::conj(value) : value;
}

void multiply(const Product& p) {
  for (std::int64_t i = 0; i < p.d.rows; ++i) {
    for (std::int64_t j = 0; j < p.d.cols; ++j) {
      Complex sum;
      for (std::int64_t q = 0; q < p.a.cols; ++q) sum += element(p.a, i, q) * element(p.b, q, j);
      const Complex result =
          Complex(p.alpha, p.alpha_imag) * sum + Complex(p.beta, p.beta_imag) * element(p.c, i, j);
      p.d.set(i, j, 0, result.real());
      p.d.part(1).set(i, j, 0, result.imag());
    }
  }
}

TEST(ComplexReference, AgreesWithStdComplexAndJudgesEachPart) {
  const HostMatrix a(Type::c32, 9, 50), b(Type::c32, 50, 7), c(Type::c32, 9, 7), d(Type::c32, 9, 7);
  std::uint64_t seed = 0;
  for (const HostMatrix* input : {&a, &b, &c}) generate(*input, Distribution::normal, ++seed);
  for (const int conjugates : {0, 1, 2, 3}) {
    Product product{.a = a,
                    .b = b,
                    .c = c,
                    .d = d,
                    .alpha = 0.3,
                    .beta = -2,
                    .alpha_imag = 1.7,
                    .beta_imag = 0.1};
    product.a.conjugate = conjugates % 2 == 1;
    product.b.conjugate = conjugates >= 2;
    const Reference reference(product, 0);
    multiply(product);
    EXPECT_EQ(reference.check(d).message, "");
    d.part(1).set(2, 3, 0, d.part(1).get(2, 3) + 1e-3);
    EXPECT_THAT(reference.check(d).message, testing::HasSubstr("the imaginary part of D(2, 3)"));
  }
}

/// Whether a row of `k` times `value`, multiplied by itself and by alpha, may give `found`.
bool accepts(Type input, std::int64_t k, double value, double alpha, Type output, double found) {
  const HostMatrix a(input, 1, k), d(output, 1, 1);
  a.fill(value);
  d.fill(found);
  return Reference({a, a.transposed(), d, d, alpha}, 0).check(d).ok();
}

TEST(IntegerReference, SumsAndAlphaWrap) {
  constexpr double kWrapped = 255.0 * 255 * 40000 - 0x1p32;
  EXPECT_TRUE(accepts(Type::u8, 40000, 255, 1, Type::i32, kWrapped));
  EXPECT_FALSE(accepts(Type::u8, 40000, 255, 1, Type::i32, kWrapped + 1));
  EXPECT_FALSE(accepts(Type::u8, 40000, 255, 1, Type::i32, 0x1p31 - 1));
  EXPECT_TRUE(accepts(Type::u8, 40000, 255, 1, Type::f32, kWrapped));
  EXPECT_TRUE(accepts(Type::i4, 1, 3, 0x1p31 - 1, Type::i32, 0x1p31 - 9));
}

TEST(IntegerReference, BytesAreTheNearestInTheirRange) {
  EXPECT_TRUE(accepts(Type::i8, 1, 10, 0.104, Type::i8, 10));
  EXPECT_FALSE(accepts(Type::i8, 1, 10, 0.104, Type::i8, 11));
  EXPECT_TRUE(accepts(Type::i8, 1, 100, 1, Type::i8, 127));
  EXPECT_FALSE(accepts(Type::i8, 1, 100, 1, Type::i8, 126));
  EXPECT_TRUE(accepts(Type::i8, 1, 100, -1, Type::u8, 0));
  EXPECT_FALSE(accepts(Type::i8, 1, 100, 1, Type::u8, 0));
  EXPECT_TRUE(accepts(Type::f16, 1, 100, 1, Type::e4m3, 448));
  EXPECT_FALSE(accepts(Type::f16, 1, 100, 1, Type::e4m3, 416));
  EXPECT_FALSE(accepts(Type::f16, 1, 100, 1, Type::e4m3, NAN));
}

}  // namespace
}  // namespace wavemm::harness
