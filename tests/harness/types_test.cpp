#include "harness/types.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

namespace wavemm::harness {
namespace {

double value_of(Type type, std::uint16_t bits) { return load(type, &bits); }

TEST(Types, KnownBitsHaveTheirValues) {
  EXPECT_EQ(value_of(Type::f16, 0x3c00), 1);
  EXPECT_EQ(value_of(Type::f16, 0xfbff), -65504);
  EXPECT_EQ(value_of(Type::f16, 0x0001), 0x1p-24);
  EXPECT_EQ(value_of(Type::f16, 0x7c00), INFINITY);
  EXPECT_EQ(value_of(Type::e4m3, 0x7e), 448);
  EXPECT_EQ(value_of(Type::e4m3, 0x01), 0x1p-9);
  EXPECT_EQ(value_of(Type::e5m2, 0x7b), 57344);
  EXPECT_EQ(value_of(Type::e5m2, 0xfc), -INFINITY);
  EXPECT_EQ(value_of(Type::i8, 0xfe), -2);
}

TEST(Types, TheFirstI4OfAByteIsItsLowHalf) {
  std::array<std::uint8_t, 2> bytes{0x7e, 0x18};
  std::array<double, 4> values{};
  load(Type::i4, &bytes[1], -1, 4, values.data(), 1);
  EXPECT_EQ(values, (std::array<double, 4>{1, -8, 7, -2}));
  store(Type::i4, &bytes[1], -3, -1);
  store(Type::i4, &bytes[1], 5);
  EXPECT_EQ(bytes, (std::array<std::uint8_t, 2>{0xde, 0x15}));
}

TEST(Types, Bf16IsTheUpperHalfOfF32) {
  for (std::uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const auto wide = std::bit_cast<float>(bits << 16);
    const double found = value_of(Type::bf16, bits);
    ASSERT_TRUE(std::isnan(wide) ? std::isnan(found) : found == wide) << bits;
  }
}

TEST(Types, EveryNarrowValueRoundsToNearestEven) {
  for (const Type type : {Type::f16, Type::bf16, Type::e4m3, Type::e5m2}) {
    for (unsigned bits = 0; std::isfinite(value_of(type, bits + 1)); ++bits) {
      const double low = value_of(type, bits);
      const double high = value_of(type, bits + 1);
      const double tie = (low + high) / 2;
      ASSERT_EQ(rounded(type, -high), -high);
      ASSERT_EQ(rounded(type, std::nextafter(tie, low)), low);
      ASSERT_EQ(rounded(type, std::nextafter(tie, high)), high);
      ASSERT_EQ(rounded(type, tie), bits % 2 == 0 ? low : high) << facts(type).name << bits;
    }
  }
}

TEST(Types, OverflowFollowsTheFormat) {
  EXPECT_EQ(rounded(Type::f16, 65519), 65504);
  EXPECT_EQ(rounded(Type::f16, -65520), -INFINITY);
  EXPECT_EQ(rounded(Type::bf16, 1e300), INFINITY);
  EXPECT_EQ(rounded(Type::e4m3, 480), 448);
  EXPECT_EQ(rounded(Type::e5m2, -INFINITY), -57344);
  EXPECT_EQ(rounded(Type::u8, -1), 0);
  EXPECT_EQ(rounded(Type::u8, NAN), 0);
  EXPECT_EQ(rounded(Type::i4, 8), 7);
  EXPECT_EQ(rounded(Type::i8, -1000), -128);
  EXPECT_EQ(rounded(Type::i32, 1e12), 2147483647);
}

TEST(Types, UnwrittenFloatsAreNan) {
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::e4m3, Type::e5m2}) {
    alignas(double) std::array<std::uint8_t, 8> bytes{};
    bytes.fill(unwritten_byte(type));
    EXPECT_TRUE(std::isnan(load(type, bytes.data()))) << facts(type).name;
  }
}

}  // namespace
}  // namespace wavemm::harness
