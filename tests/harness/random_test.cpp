#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "tests/harness/host_matrix.hpp"

namespace wavemm::harness {
namespace {

std::vector<double> generated(Type type, Distribution distribution, std::uint64_t seed = 1) {
  const HostMatrix matrix(type, 700, 300, 3);
  generate(matrix, distribution, seed);
  return matrix.values();
}

double moment(const std::vector<double>& values, int order) {
  double sum = 0;
  for (const double value : values) sum += std::pow(value, order);
  return sum / static_cast<double>(values.size());
}

TEST(Generate, NormalValuesHaveNormalMoments) {
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::e4m3}) {
    const std::vector<double> values = generated(type, Distribution::normal);
    EXPECT_NEAR(moment(values, 1), 0, 0.01) << facts(type).name;
    EXPECT_NEAR(moment(values, 2), 1, 0.01) << facts(type).name;
    EXPECT_NEAR(moment(values, 4), 3, 0.1) << facts(type).name;
  }
  EXPECT_NEAR(std::sqrt(moment(generated(Type::i8, Distribution::normal), 2)), 32, 0.5);
}

TEST(Generate, UniformValuesFillTheirRange) {
  struct Range {
    Type type;
    Distribution distribution;
    double least, most;
  };
  using enum Distribution;
  for (const auto& [type, distribution, least, most] : {Range{Type::f32, uniform, -0.5, 0.5},
                                                        {Type::bf16, positive, 0, 1},
                                                        {Type::f64, positive, 0, 1},
                                                        {Type::i8, uniform, -128, 127},
                                                        {Type::i8, positive, 0, 127},
                                                        {Type::u8, positive, 0, 255},
                                                        {Type::i4, uniform, -8, 7},
                                                        {Type::u8, small_integers, 0, 6},
                                                        {Type::e4m3, zero, 0, 0}}) {
    SCOPED_TRACE(facts(type).name);
    const std::vector<double> values = generated(type, distribution);
    EXPECT_NEAR(std::ranges::min(values), least, 1e-3);
    EXPECT_NEAR(std::ranges::max(values), most, 1e-3);
    EXPECT_NEAR(moment(values, 1), (least + most) / 2, (most - least) / 200);
  }
}

TEST(Generate, BothPartsOfAComplexNumber) {
  const HostMatrix matrix(Type::c64, 3, 2);
  generate(matrix, Distribution::sine, 1);
  EXPECT_DOUBLE_EQ(matrix.get(1, 1), std::sin(4));
  EXPECT_DOUBLE_EQ(matrix.part(1).get(1, 1), std::cos(4));
  generate(matrix, Distribution::normal, 1);
  EXPECT_NE(matrix.get(1, 1), matrix.part(1).get(1, 1));
  fill(matrix, 3);
  EXPECT_EQ(matrix.get(2, 1), 3);
  EXPECT_EQ(matrix.part(1).get(2, 1), 0);
}

TEST(Generate, WideValuesUseTheirLastBit) {
  for (const Type type : {Type::f32, Type::f64}) {
    std::vector<double> last_bits = generated(type, Distribution::normal);
    for (double& value : last_bits) {
      value = std::fmod(std::ldexp(std::abs(value), facts(type).fraction_bits - ilogb(value)), 2);
    }
    EXPECT_NEAR(moment(last_bits, 1), 0.5, 0.01) << facts(type).name;
  }
}

TEST(Generate, SmallIntegersAreTheSameInEveryType) {
  const std::vector<double> values = generated(Type::f64, Distribution::small_integers);
  EXPECT_EQ(std::set(values.begin(), values.end()), (std::set<double>{-3, -2, -1, 0, 1, 2, 3}));
  EXPECT_EQ(generated(Type::e5m2, Distribution::small_integers), values);
  EXPECT_NE(generated(Type::f64, Distribution::small_integers, 2), values);
}

TEST(Generate, StridesChangeNoValueAndGapsStayUntouched) {
  const HostMatrix packed(Type::f32, 5, 7, 2);
  generate(packed, Distribution::normal, 9);
  const HostMatrix memory(Type::f32, 16, 5, 2);
  const Matrix backwards{memory.at(0, 4), Type::f32, 5, 7, 2, -16, 2, 80};
  generate(backwards, Distribution::normal, 9);

  const HostMatrix repacked(Type::f32, 5, 7, 2);
  repacked.assign([&](auto... at) { return backwards.get(at...); });
  EXPECT_EQ(repacked.values(), packed.values());
  EXPECT_EQ(std::ranges::count_if(memory.values(), [](double x) { return std::isnan(x); }), 90);
}

}  // namespace
}  // namespace wavemm::harness
