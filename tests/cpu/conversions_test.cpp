#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "tests/cpu/trial.hpp"

namespace wavemm::cpu {
namespace {

constexpr Index kPatterns = 1 << 16;
constexpr std::pair<Type, harness::Type> kNarrowTypes[] = {{Type::f16, harness::Type::f16},
                                                           {Type::bf16, harness::Type::bf16}};

bool same(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

/// Rounds each value as the epilogue does.
std::vector<std::uint16_t> narrowed(const Routines& routines, std::vector<float> values) {
  std::vector<std::uint16_t> bits(values.size());
  routines.finish(
      {.m = 1, .n = std::ssize(values), .sums = {values.data(), 0, 1}, .d = {bits.data(), 0, 1}});
  return bits;
}

using Conversions = EachInstructionSet;
INSTANTIATE_TEST_SUITE_P(Cpu, Conversions, testing::ValuesIn(usable_instruction_sets()),
                         testing::PrintToStringParamName());

TEST_P(Conversions, EveryPatternWidensExactly) {
  std::vector<std::uint16_t> bits(kPatterns);
  std::iota(bits.begin(), bits.end(), 0);
  for (const auto& [type, reference] : kNarrowTypes) {
    std::vector<float> wide(kPatterns);
    GetParam()[type].pack({1, kPatterns, {bits.data(), 0, 1}, wide.data(), kPatterns});
    for (const std::uint16_t pattern : bits) {
      ASSERT_PRED2(same, wide[pattern], harness::load(reference, &pattern)) << pattern;
    }
  }
}

// Rounding looks at whether the dropped bits are zero, below half, half or above it. These values
// put each such tail under every pattern of the bits that f16 or bf16 keeps.
TEST_P(Conversions, EveryRoundingBoundaryGoesToNearestEven) {
  std::vector<float> values;
  for (std::uint32_t kept = 0; kept < 1U << 20; ++kept) {
    for (const std::uint32_t tail : {0x000U, 0x001U, 0xfffU}) {
      values.push_back(std::bit_cast<float>(kept << 12 | tail));
    }
  }
  for (const auto& [type, reference] : kNarrowTypes) {
    const std::vector<std::uint16_t> bits = narrowed(GetParam()[type], values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      // A sum starts from +0, which takes the sign from -0.
      const double expected = harness::rounded(reference, values[i] == 0 ? 0 : values[i]);
      ASSERT_PRED2(same, harness::load(reference, &bits[i]), expected) << values[i];
    }
  }
}

TEST_P(Conversions, ValuesInRangeRaiseNoFlag) {
  for (const auto& [type, reference] : kNarrowTypes) {
    std::feclearexcept(FE_ALL_EXCEPT);
    narrowed(GetParam()[type], {0, 1e-40F, -1e-7F, 1, -65504});
    EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO), 0);
  }
}

}  // namespace
}  // namespace wavemm::cpu
