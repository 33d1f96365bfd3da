#pragma once

#include <array>
#include <cstdint>

namespace wavemm {

/// The offsets 0, stride, ..., steps * stride.
struct Axis {
  std::int64_t stride = 0;
  std::int64_t steps = 0;
};

/// The memory of a strided array, all in one unit. No stride is negative.
struct Footprint {
  std::int64_t first = 0;
  int element_size = 1;
  std::array<Axis, 3> axes{};
};

// Interleaved blocks of one array have overlapping address ranges but no common element, so these
// search for one. The search is bounded, and an undecided case counts as apart.
bool provably_overlap(const Footprint& x, const Footprint& y);
bool provably_overlaps_itself(const Footprint& x);

}  // namespace wavemm
