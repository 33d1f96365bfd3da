#pragma once

#include <functional>

#include "bench/input/names.hpp"
#include "harness/product.hpp"
#include "harness/random.hpp"

namespace wavemm::bench {

/// The values of one operand.
struct Fill {
  harness::Distribution distribution = harness::Distribution::normal;
  /// If set, makes each value from random bits, in place of `distribution`.
  std::function<double(std::uint64_t)> draw;
  bool checkerboard = false;  ///< With `draw`: signs alternate along rows and columns.

  void apply(harness::Matrix matrix, std::uint64_t seed) const;
};

struct Initialization {
  std::string name;
  Fill a, b, c;
};

Initialization read_initialization(const Reader& read, Dialect dialect, std::string_view fallback,
                                   harness::Type input);

}  // namespace wavemm::bench
