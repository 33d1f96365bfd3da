#include "core/overlap.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

namespace wavemm {
namespace {

std::multiset<std::int64_t> bytes_in(const Footprint& x) {
  std::multiset<std::int64_t> bytes;
  const auto& [p, q, r] = x.axes;
  for (std::int64_t i = 0; i <= p.steps; ++i) {
    for (std::int64_t j = 0; j <= q.steps; ++j) {
      for (std::int64_t k = 0; k <= r.steps; ++k) {
        for (int byte = 0; byte < x.element_size; ++byte) {
          bytes.insert(x.first + i * p.stride + j * q.stride + k * r.stride + byte);
        }
      }
    }
  }
  return bytes;
}

Footprint random_footprint(std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<std::int64_t>(random() % limit); };
  const int bytes = 2 << below(2);
  Footprint x{.first = below(60) * bytes, .element_size = bytes};
  for (Axis& axis : x.axes) axis = {.stride = below(30) * bytes, .steps = below(4)};
  return x;
}

TEST(Overlap, AgreesWithListingEveryByte) {
  std::mt19937 random(1);
  int apart = 0;
  constexpr int kTrials = 5000;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Footprint x = random_footprint(random);
    const Footprint y = random_footprint(random);
    const auto in_x = bytes_in(x);
    const auto in_y = bytes_in(y);
    const bool shared = std::ranges::any_of(in_x, [&](auto byte) { return in_y.contains(byte); });
    ASSERT_EQ(provably_overlap(x, y), shared) << "trial " << trial;
    ASSERT_EQ(provably_overlaps_itself(x), std::ranges::adjacent_find(in_x) != in_x.end())
        << "trial " << trial;
    apart += shared ? 0 : 1;
  }
  EXPECT_TRUE(apart > kTrials / 10 && apart < kTrials * 9 / 10) << apart;
}

TEST(Overlap, DecidesBlocksOfAHugeArray) {
  constexpr std::int64_t kRow = 8'000'000;
  const auto block = [](std::int64_t row, std::int64_t col) {
    return Footprint{row * kRow + col * 8, 8, {{{8, 399'999}, {kRow, 399'999}, {}}}};
  };
  EXPECT_FALSE(provably_overlap(block(0, 0), block(100, 400'000)));
  EXPECT_TRUE(provably_overlap(block(0, 0), block(100, 399'999)));
}

}  // namespace
}  // namespace wavemm
