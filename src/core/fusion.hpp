// What a problem does beyond alpha * A * B + beta * C.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "core/operand.hpp"

namespace wavemm {

/// A factor for each block of A or B. Lines are rows of A, or columns of B.
struct Scales {
  /// A block that holds any size. Problems with scales or groups are smaller.
  static constexpr std::int64_t kWhole = std::int64_t{1} << 31;

  Operand values;  ///< Rows are blocks of lines, and columns are blocks of k.
  std::int64_t line_block = kWhole, k_block = kWhole;
  std::int64_t first_line = 0;  ///< Of a part of a problem.

  [[nodiscard]] bool given() const { return values.given(); }
  [[nodiscard]] bool along_k() const { return k_block != kWhole; }
};

/// See wavemm_epilogue, and the fields that follow it in wavemm_problem. With groups, a problem's
/// batch counts them, and the operands that they divide have a batch stride of 0.
struct Fusion {
  Operand bias;  ///< Of Z's size, by a stride of 0.
  Operand before;
  wavemm_activation activation = WAVEMM_NO_ACTIVATION;
  double clamp_min = 0, clamp_max = 0;
  /// If not 0, the columns of B and Z from a gate to the value that it multiplies.
  std::int64_t up_offset = 0;
  Operand gates;  ///< f32 factors of the activation, which an earlier product has written.
  const float* scale = nullptr;
  float* amax = nullptr;

  Scales a_scales, b_scales;
  Operand zeros;  ///< Turned as B's scales are.

  wavemm_grouping grouping = WAVEMM_NO_GROUPS;
  const std::int32_t* ends = nullptr;
  bool invariant = false;

  [[nodiscard]] bool gated() const { return up_offset != 0; }
  [[nodiscard]] bool grouped() const { return grouping != WAVEMM_NO_GROUPS; }
  /// The k that has one scale on both sides.
  [[nodiscard]] std::int64_t k_block() const {
    return std::min(a_scales.k_block, b_scales.k_block);
  }

  [[nodiscard]] std::shared_ptr<const Fusion> transposed() const;
  /// Makes that element of Z the first.
  void move_to(std::int64_t batch, std::int64_t row, std::int64_t col);
};

inline constexpr Fusion kNoFusion;

/// In the order of wavemm_activation's values.
inline constexpr std::array<std::string_view, 6> kActivationNames{"none",      "relu", "gelu",
                                                                  "gelu_tanh", "silu", "clamp"};

/// Its steps, with no size or stride of the problem in them: " bias=f32:n activation=relu".
std::string to_string(const Fusion& fusion);

}  // namespace wavemm
