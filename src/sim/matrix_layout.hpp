#pragma once

#include <cstdint>
#include <vector>

#include "wavemm/sim/calls.hpp"

namespace wavemm::sim {

/// Where a wave's registers hold a matrix.
struct OperandLayout {
  int lanes;       ///< Any further lanes hold copies, or nothing.
  int lane_bytes;  ///< Of elements that lie side by side.
  /// For each element, lane by lane, its index in the matrix by rows.
  std::vector<std::uint16_t> places;
};

struct MatrixLayout {
  MatrixLayout(Target target, const detail::MatrixInstruction& instruction);

  OperandLayout a, b, c;
};

}  // namespace wavemm::sim
