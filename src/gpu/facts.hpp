#pragma once

#include <cstdint>
#include <string>

namespace wavemm::gpu {

/// What planning may know about a GPU.
struct Facts {
  int compute_capability = 0;  ///< 90 for 9.0.
  int multiprocessors = 0;
  std::int64_t l2_bytes = 0;

  /// L2 is two halves, and each keeps its own copy of what both read.
  [[nodiscard]] double usable_l2_bytes() const { return static_cast<double>(l2_bytes) / 2; }
  [[nodiscard]] bool supported() const { return compute_capability >= 80; }
  [[nodiscard]] bool is_hopper() const { return compute_capability == 90; }
  [[nodiscard]] std::string arch() const {
    return "sm_" + std::to_string(compute_capability) + (is_hopper() ? "a" : "");
  }
};

}  // namespace wavemm::gpu
