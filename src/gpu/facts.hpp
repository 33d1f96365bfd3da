#pragma once

#include <cstdint>

#include "gpu/target.hpp"

namespace wavemm::gpu {

/// What planning may know about a GPU.
struct Facts {
  /// Those of the target's best-known card.
  static Facts typical(const Target& target) {
    return {target, target.typical_units, target.typical_l2_bytes};
  }

  Target target;
  int multiprocessors = 0;
  std::int64_t l2_bytes = 0;
  bool trusts_matrix_unit = true;  ///< If not, plans use plain multiply-adds.

  /// NVIDIA's L2 is two halves, and each keeps its own copy of what both read.
  [[nodiscard]] double usable_l2_bytes() const {
    return static_cast<double>(l2_bytes) / (target.is_nvidia() ? 2 : target.chiplets);
  }
};

}  // namespace wavemm::gpu
