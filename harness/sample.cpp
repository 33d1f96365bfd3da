#include "harness/sample.hpp"

#include <algorithm>
#include <array>

#include "core/types.hpp"
#include "harness/random.hpp"

namespace wavemm::harness {
namespace {

/// What storing and comparing an element costs, in multiply-adds.
constexpr double kElementOverhead = 128;

struct Axis {
  std::int64_t length;
  std::int64_t spacing = 1;

  [[nodiscard]] std::int64_t stretches() const { return ceil_div(length, spacing); }
  [[nodiscard]] std::int64_t room_to_thin() const {
    return spacing < Sample::kWidestSpacing ? stretches() : 0;
  }

  /// A random place in each stretch, so that no lane of a tile is always missed.
  [[nodiscard]] std::vector<std::int64_t> choices(std::uint64_t seed) const {
    if (length == 0) return {};
    std::vector<std::int64_t> chosen{0};
    for (std::int64_t start = 0; start < length; start += spacing) {
      const std::uint64_t offset = random_bits(seed, start) % std::min(spacing, length - start);
      chosen.push_back(start + static_cast<std::int64_t>(offset));
    }
    chosen.push_back(length - 1);
    chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
    return chosen;
  }
};

}  // namespace

Sample::Sample(std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t batch_count,
               double budget) {
  std::array<Axis, 3> axes{{{m}, {n}, {batch_count}}};
  while (true) {
    double cost = static_cast<double>(k) + kElementOverhead;
    for (const Axis& axis : axes) cost *= static_cast<double>(axis.stretches());
    Axis& longest = *std::ranges::max_element(axes, {}, &Axis::room_to_thin);
    if (cost <= budget || longest.room_to_thin() <= 1) break;
    longest.spacing *= 2;
  }
  rows = axes[0].choices(0);
  cols = axes[1].choices(1);
  batches = axes[2].choices(2);
}

}  // namespace wavemm::harness
