#include "harness/reference.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <ostream>

#include "tests/harness/host_matrix.hpp"

namespace wavemm::harness {
namespace {

using testing::HasSubstr;

struct Shape {
  Type input, output;
  std::int64_t m, n, k;
  int truncating_sum_step = 0;
  std::int64_t batches = 1;

  friend std::ostream& operator<<(std::ostream& out, const Shape& s) {
    return out << facts(s.input).name << '_' << facts(s.output).name << '_' << s.m << 'x' << s.n
               << 'x' << s.k << 'x' << s.batches << "_step" << s.truncating_sum_step;
  }
};

float toward_zero(double value) {
  const auto nearest = static_cast<float>(value);
  return std::abs(nearest) > std::abs(value) ? std::nextafter(nearest, 0.0F) : nearest;
}

/// Random operands, and the plainest arithmetic that a correct back end might use on them.
struct Trial {
  explicit Trial(const Shape& its_shape, double alpha = 1, double beta = 0)
      : shape(its_shape),
        a_transposed(shape.input, shape.k, shape.m, shape.batches),
        b(shape.input, shape.k, shape.n, shape.batches),
        c(shape.output, shape.m, shape.n, shape.batches),
        d(shape.output, shape.m, shape.n, shape.batches),
        product{a_transposed.transposed(), b, c, d, alpha, beta} {
    generate(a_transposed, Distribution::normal, 1);
    generate(b, Distribution::normal, 2);
    if (beta != 0) generate(c, Distribution::normal, 3);
  }

  [[nodiscard]] double sum(const double* x, const double* y, std::int64_t depth) const {
    const std::int64_t step = std::max(shape.truncating_sum_step, 1);
    double total = 0;
    for (std::int64_t p = 0; p < depth; p += step) {
      for (std::int64_t q = p; q < std::min(p + step, depth); ++q) total += x[q] * y[q];
      if (product.compute != Type::f32) continue;
      total = step > 1 ? toward_zero(total) : static_cast<float>(total);
    }
    return total;
  }

  void multiply(std::int64_t lost_depth = 0) const {
    const std::vector<double> rows = a_transposed.values();
    const std::vector<double> cols = b.values();
    d.assign([&](std::int64_t i, std::int64_t j, std::int64_t batch) {
      const double total = sum(&rows[(batch * shape.m + i) * shape.k],
                               &cols[(batch * shape.n + j) * shape.k], shape.k - lost_depth);
      return product.alpha * total + (product.beta == 0 ? 0 : product.beta * c.get(i, j, batch));
    });
  }

  [[nodiscard]] Reference reference(double budget = Reference::kDefaultBudget) const {
    return {product, shape.truncating_sum_step, budget};
  }

  Shape shape;
  HostMatrix a_transposed, b, c, d;
  Product product;
};

class Tightness : public testing::TestWithParam<Shape> {};

TEST_P(Tightness, PlainArithmeticPassesAndEachFaultFails) {
  const Shape shape = GetParam();
  const Trial trial(shape);
  const Reference reference = trial.reference();
  ASSERT_TRUE(reference.whole());
  EXPECT_FALSE(reference.check(trial.d).ok()) << "unwritten";

  trial.multiply();
  const Verdict right = reference.check(trial.d);
  EXPECT_LT(right.error, 0.75) << right.message;

  // A tenth of a typical element.
  const double nudge = std::sqrt(shape.k) * 0.1;
  trial.d.set(2, 1, 0, trial.d.get(2, 1) + (shape.output == Type::i32 ? 1 : nudge));
  const Verdict nudged = reference.check(trial.d);
  EXPECT_FALSE(nudged.ok());
  EXPECT_THAT(nudged.message, testing::AllOf(HasSubstr("D(2, 1)"), HasSubstr("; 1 of ")));

  trial.multiply(std::max<std::int64_t>(shape.k / 1024, 1));
  EXPECT_FALSE(reference.check(trial.d).ok()) << "a lost slice of k";

  trial.d.fill(0);
  EXPECT_FALSE(reference.check(trial.d).ok()) << "zeros";
}

INSTANTIATE_TEST_SUITE_P(Reference, Tightness,
                         testing::Values(Shape{Type::f32, Type::f32, 70, 67, 1},
                                         Shape{Type::f32, Type::f32, 3, 3, 3, 0, 9000},
                                         Shape{Type::f32, Type::f32, 130, 70, 300},
                                         Shape{Type::f32, Type::f32, 4, 2, 2000000},
                                         Shape{Type::f64, Type::f64, 65, 33, 17},
                                         Shape{Type::f64, Type::f64, 4, 2, 1000000},
                                         Shape{Type::f16, Type::f16, 65, 33, 17},
                                         Shape{Type::f16, Type::f16, 8, 8, 65536, 16},
                                         Shape{Type::bf16, Type::bf16, 65, 33, 2, 16},
                                         Shape{Type::bf16, Type::bf16, 32, 32, 14336, 16},
                                         Shape{Type::bf16, Type::f32, 32, 32, 4096, 16},
                                         Shape{Type::bf16, Type::bf16, 6, 6, 1 << 20, 16},
                                         Shape{Type::e4m3, Type::bf16, 32, 32, 4096, 16},
                                         Shape{Type::i8, Type::i32, 32, 32, 4096, 16}),
                         testing::PrintToStringParamName());

TEST(Reference, TruncationPassesOnlyWhereTheDeviceStatesIt) {
  const Trial trial({Type::bf16, Type::f32, 16, 16, 1 << 17, 16});
  trial.multiply();
  EXPECT_TRUE(Reference(trial.product, 16).check(trial.d).ok());
  EXPECT_FALSE(Reference(trial.product, 0).check(trial.d).ok());
}

TEST(Reference, Tf32PassesOnlyWhenAskedFor) {
  Trial trial({Type::f32, Type::f32, 40, 40, 512});
  const Reference full = trial.reference();
  trial.product.compute = Type::tf32;
  const Reference reduced = trial.reference();
  for (const HostMatrix* input : {&trial.a_transposed, &trial.b}) {
    input->assign([&](auto... at) { return rounded(Type::f16, input->get(at...)); });
  }
  trial.multiply();
  EXPECT_TRUE(reduced.check(trial.d).ok());
  EXPECT_FALSE(full.check(trial.d).ok());
}

/// Sums in the inputs' type, as a matrix unit takes them: one rounding for each 16 products.
void multiply_narrowly(const Trial& trial, bool truncate, std::int64_t lost_depth = 0) {
  const std::int64_t k = trial.shape.k;
  const std::vector<double> rows = trial.a_transposed.values();
  const std::vector<double> cols = trial.b.values();
  const int bits = facts(trial.shape.input).fraction_bits + 1;
  trial.d.assign([&](std::int64_t i, std::int64_t j, std::int64_t) {
    double total = 0;
    for (std::int64_t p = 0; p < k - lost_depth; ++p) {
      total += rows[i * k + p] * cols[j * k + p];
      if (p % 16 != 15 && p != k - lost_depth - 1) continue;
      int exponent = 0;
      const double digits = std::ldexp(std::frexp(total, &exponent), bits);
      total = std::ldexp(truncate ? std::trunc(digits) : std::rint(digits), exponent - bits);
    }
    return total;
  });
}

class NarrowSums : public testing::TestWithParam<Shape> {};

TEST_P(NarrowSums, PassRoundedOrTruncatedOnlyWhenAskedFor) {
  Trial trial(GetParam());
  const Reference wide = trial.reference();
  trial.product.compute = trial.shape.input;
  const Reference narrow = trial.reference();
  trial.multiply();
  EXPECT_TRUE(narrow.check(trial.d).ok()) << "a device may still take wide sums";
  for (const bool truncate : {false, true}) {
    multiply_narrowly(trial, truncate);
    const Verdict verdict = narrow.check(trial.d);
    EXPECT_LT(verdict.error, 0.75) << verdict.message;
    EXPECT_FALSE(wide.check(trial.d).ok());
  }
  multiply_narrowly(trial, false, std::max<std::int64_t>(trial.shape.k / 16, 1));
  EXPECT_FALSE(narrow.check(trial.d).ok()) << "a lost slice of k";
  trial.d.fill(0);
  EXPECT_FALSE(narrow.check(trial.d).ok()) << "zeros";
}

INSTANTIATE_TEST_SUITE_P(Reference, NarrowSums,
                         testing::Values(Shape{Type::f16, Type::f32, 300, 300, 1},
                                         Shape{Type::f16, Type::f32, 300, 300, 33},
                                         Shape{Type::f16, Type::f16, 139, 267, 201, 16},
                                         Shape{Type::f16, Type::f16, 48, 48, 4096},
                                         Shape{Type::bf16, Type::f32, 300, 300, 17},
                                         Shape{Type::bf16, Type::bf16, 139, 267, 201},
                                         Shape{Type::bf16, Type::bf16, 96, 96, 1024}),
                         testing::PrintToStringParamName());

TEST(Reference, NarrowSumsNeverExcuseZeros) {
  Trial trial({Type::bf16, Type::bf16, 16, 16, 16384});
  trial.product.compute = Type::bf16;
  multiply_narrowly(trial, false);
  EXPECT_TRUE(trial.reference().check(trial.d).ok());
  trial.d.fill(0);
  EXPECT_FALSE(trial.reference().check(trial.d).ok());
}

TEST(Reference, CountsAlphaAndBeta) {
  Trial trial({Type::f32, Type::f32, 33, 20, 9, 0, 2}, -0.3, 1000.1);
  const Reference reference = trial.reference();
  trial.multiply();
  EXPECT_TRUE(reference.check(trial.d).ok());
  trial.product.alpha = -0.31;
  trial.multiply();
  EXPECT_FALSE(reference.check(trial.d).ok());
}

TEST(Reference, ReadsNoInputWhenAlphaIsZero) {
  const Trial trial({Type::f16, Type::f16, 5, 4, 3}, 0, 0.5);
  trial.b.fill(NAN);
  trial.d.assign([&](auto... at) { return trial.c.get(at...) / 2; });
  EXPECT_TRUE(trial.reference().check_exact(trial.d).ok());
}

TEST(Reference, SubnormalOutputsMayRoundButNotVanish) {
  const Trial trial({Type::f16, Type::f16, 20, 20, 16}, 0x1p-22);
  trial.multiply();
  EXPECT_TRUE(trial.reference().check(trial.d).ok());
  trial.d.fill(0);
  EXPECT_FALSE(trial.reference().check(trial.d).ok());
}

TEST(Reference, SpecialValuesMustBeWhereArithmeticPutsThem) {
  const Trial trial({Type::f16, Type::f16, 9, 9, 16}, 20000);
  trial.b.set(3, 4, 0, NAN);
  trial.multiply();
  ASSERT_THAT(trial.d.values(), testing::Contains(INFINITY));
  EXPECT_TRUE(trial.reference().check(trial.d).ok());
  for (const double wrong : {0.0, static_cast<double>(INFINITY)}) {
    trial.d.set(0, 4, 0, wrong);
    EXPECT_FALSE(trial.reference().check(trial.d).ok());
  }
}

TEST(Reference, ExactCheckRefusesTheLastBit) {
  const Trial trial({Type::f16, Type::f32, 9, 9, 100});
  generate(trial.a_transposed, Distribution::small_integers, 1);
  trial.b.fill(1);
  trial.multiply();
  const Reference reference = trial.reference();
  EXPECT_TRUE(reference.check_exact(trial.d).ok());
  trial.d.set(8, 8, 0, std::nextafter(static_cast<float>(trial.d.get(8, 8)), INFINITY));
  EXPECT_TRUE(reference.check(trial.d).ok());
  EXPECT_FALSE(reference.check_exact(trial.d).ok());
}

TEST(Reference, ASampleFindsAnyWrongTileAndAnyUnwrittenElement) {
  for (const Type input : {Type::bf16, Type::i8}) {
    const Trial trial({input, input == Type::i8 ? Type::i32 : input, 200, 170, 8});
    const Reference reference = trial.reference(0);
    ASSERT_FALSE(reference.whole());
    for (std::uint64_t attempt = 0; attempt < 10; ++attempt) {
      const auto row = static_cast<std::int64_t>(random_bits(1, attempt) % (200 - 64));
      const auto col = static_cast<std::int64_t>(random_bits(2, attempt) % (170 - 64));
      trial.multiply();
      ASSERT_TRUE(reference.check(trial.d).ok());
      std::memset(trial.d.at(row, col), unwritten_byte(trial.d.type), facts(trial.d.type).bytes);
      EXPECT_THAT(reference.check(trial.d).message,
                  HasSubstr("D(" + std::to_string(row) + ", " + std::to_string(col) + ")"));
      Matrix tile = trial.d.placed_at(trial.d.at(row, col));
      tile.rows = tile.cols = 64;
      generate(tile, Distribution::normal, attempt);
      EXPECT_FALSE(reference.check(trial.d).ok());
    }
  }
}

TEST(Sample, KeepsTheEndsAndOneOfEveryStretch) {
  const Sample sample(28673, 4096, 4096, 70, Reference::kDefaultBudget);
  for (const auto& [chosen, length] :
       {std::pair{sample.rows, 28673}, {sample.cols, 4096}, {sample.batches, 70}}) {
    EXPECT_EQ(chosen.front(), 0);
    EXPECT_EQ(chosen.back(), length - 1);
    EXPECT_LT(std::ssize(chosen), length / 32 + 4);
    for (std::size_t i = 1; i < chosen.size(); ++i) {
      ASSERT_GT(chosen[i], chosen[i - 1]);
      ASSERT_LE(chosen[i] / 32 - chosen[i - 1] / 32, 1);
    }
  }
}

}  // namespace
}  // namespace wavemm::harness
