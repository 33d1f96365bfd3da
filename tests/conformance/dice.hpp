#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>
#include <vector>

#include "harness/random.hpp"

namespace wavemm::conformance {

/// Draws the same numbers with any standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : seed_(seed) {}

  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(harness::random_bits(seed_, drawn_++) % limit);
  }

  bool one_in(int chances) { return below(chances) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::int64_t left = std::ssize(items); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

  /// As often small as large, and often on or next to the edge of a tile.
  std::int64_t extent(std::int64_t largest) {
    if (one_in(3)) return 64 * (1 + below(largest / 64)) + below(3) - 1;
    return std::llround(std::pow(largest, static_cast<double>(below(1001)) / 1000));
  }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

}  // namespace wavemm::conformance
