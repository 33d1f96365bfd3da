// The values of fp8 and integer types: every code, saturation, wrapping and long sums.
#include <cmath>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using harness::Matrix;
using harness::Product;

using NarrowTypes = OnBackend;
WAVEMM_INSTANTIATE_MANY_KERNELS(NarrowTypes);

constexpr Shape kEveryPairOfCodes{256, 256, 40};

/// Gives row i of one column the code i.
void put_codes(const Matrix& matrix, std::int64_t col) {
  for (int code = 0; code < 256; ++code) {
    if (matrix.type == Type::i4) {
      matrix.set(code, col, 0, code % 16 - 8);
    } else {
      *matrix.at(code, col) = static_cast<std::byte>(code);
    }
  }
}

/// Each element of D is the product of one pair of codes.
Values every_code() {
  return exactly([](const Product& p) {
    for (const Matrix& input : {p.a, p.b.transposed()}) {
      assign(input, 0);
      put_codes(input, input.cols - 3);
    }
  });
}

// Among them are NaN, infinities and subnormals. gfx942's own fp8 gives the codes other values.
TEST_P(NarrowTypes, EveryFp8Code) {
  expect_right(vary(fp8_pairs(kEveryPairOfCodes), {as_is, unaligned}), {every_code()});
  expect_every_plan_right({make_case(Family::mixed_fp8, kEveryPairOfCodes)}, {every_code()});
}

TEST_P(NarrowTypes, EveryIntegerCode) {
  expect_right(integer_pairs(kEveryPairOfCodes), {every_code()});
  expect_every_plan_right({make_case(Family::mixed_integers, kEveryPairOfCodes)}, {every_code()});
}

TEST_P(NarrowTypes, Fp8ResultsRoundToEvenAndSaturate) {
  const Cases cases =
      vary({make_case(Family::mixed_fp8, kEveryPairOfCodes)}, {into(Type::e4m3), into(Type::e5m2)});
  expect_every_plan_right(cases, {every_code()});
  const Values every_code_in_c = exactly([](const Product& p) { put_codes(p.c, 0); });
  expect_right(vary(cases, {with_beta, both(c_apart, scaled(0, 2))}), {every_code_in_c});
}

TEST_P(NarrowTypes, ByteResultsRoundToEvenAndSaturate) {
  const Cases cases =
      vary({make_case(Family::i8, kEveryPairOfCodes)}, {into(Type::i8), into(Type::u8)});
  expect_every_plan_right(vary(cases, {scaled(0x1p-4, 0)}), {every_code()});
  // Past the range of i32; infinite, or NaN where the sum is 0; and all NaN.
  expect_right(vary(cases, {scaled(0x1p40, 0), scaled(kInfinity, 0), scaled(kNan, 0)}),
               {every_code()});
}

// Parts of k that would each saturate must still cancel.
TEST_P(NarrowTypes, OnlyTheResultSaturates) {
  const Values cancels = exactly([](const Product& p) {
    assign(p.a, 2);
    assign(p.b, [&](auto row, auto) { return row <= p.b.rows / 2 ? 3 : -3; });
  });
  expect_every_plan_right({make_case(Family::i8, kDeep, {into(Type::i8)}),
                           make_case(Family::fp8, kDeep, {into(Type::e4m3)})},
                          {cancels});
}

// These pass 2^24, where f32 would round them.
TEST_P(NarrowTypes, LongIntegerSumsAreExact) {
  constexpr Shape kShape{24, 40, 9001};
  const Values values{harness::Distribution::positive, true};
  expect_right(integer_pairs(kShape), {values});
  expect_every_plan_right({make_case(Family::i8, kShape, {with_beta})}, {values});
}

TEST_P(NarrowTypes, IntegerSumsWrap) {
  // The result passes 2^31 and, for u8, 2^32. Any other D gets the wrapped sum.
  const Case bytes = make_case(Family::i8, {9, 17, 140001});
  const Cases cases = vary({bytes}, {as_is, [](Case& c) { c.input = Type::u8; }, into(Type::f32)});
  expect_every_plan_right(cases, {constants(255, 255)});
}

TEST_P(NarrowTypes, IntegerAlphaAndBetaWrap) {
  const Values c_of_any_size{harness::Distribution::normal, true, [](const Product& p) {
                               assign(p.c, [](auto row, auto col) {
                                 return static_cast<std::int32_t>(harness::random_bits(row, col));
                               });
                             }};
  const Cases cases{make_case(Family::i8, {65, 33, 17}), make_case(Family::i8, kDeep)};
  expect_right(vary(cases, {scaled(1, 1), scaled(0x1p31 - 1, -0x1p31), scaled(-16777217, 16777219),
                            scaled(0, 3)}),
               {c_of_any_size});
}

// A sum of 13 bits drops every small product that follows the large one. The tolerance has room for
// the 127 that may share its part of k, and not for twice as many.
TEST_P(NarrowTypes, Fp8SumsKeepTheirBits) {
  const auto large_one_at = [](std::int64_t place) {
    return Values{harness::Distribution::zero, false, [=](const Product& p) {
                    assign(p.a, [=](auto, auto col) { return col == place ? 256 : 1; });
                    assign(p.b, [=](auto row, auto) { return row == place ? 128 : 0.75; });
                  }};
  };
  constexpr Shape kShape{72, 40, 4104};
  expect_every_plan_right(
      {make_case(Family::fp8, kShape, {into(Type::f32)}), make_case(Family::mixed_fp8, kShape)},
      {large_one_at(0), large_one_at(1024), kPositive});
}

}  // namespace
}  // namespace wavemm::conformance
