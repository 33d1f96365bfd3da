// What is fused to a Product: the fields of wavemm_problem from `epilogue` on.
#pragma once

#include <array>
#include <optional>

#include "harness/matrix.hpp"

namespace wavemm::harness {

/// The rows of A or columns of B, and the k, that share a scale. 0 stands for all.
struct ScaleBlock {
  std::int64_t lines = 0, k = 0;
  bool operator==(const ScaleBlock&) const = default;
};

/// Which steps there are.
struct Steps {
  std::optional<Type> bias, before;
  bool bias_along_m = false;
  wavemm_activation activation = WAVEMM_NO_ACTIVATION;
  double clamp_min = 0, clamp_max = 0;
  bool gated = false, scale = false, amax = false;
  std::optional<ScaleBlock> a_scales, b_scales;
  bool zeros = false;
  wavemm_grouping grouping = WAVEMM_NO_GROUPS;
  bool invariant = false;

  [[nodiscard]] bool any() const { return *this != Steps{}; }
  bool operator==(const Steps&) const = default;
};

enum class Extra : std::uint8_t { bias, scale, a_scales, b_scales, zeros, ends, before, amax };

struct Fusion {
  static constexpr int kExtras = 8;

  Fusion() = default;
  /// Sizes and packed strides for a product of A and B, and no memory. Blocks of scales lie as
  /// cuBLASLt takes them.
  Fusion(const Steps& its_steps, const Matrix& a, const Matrix& b, const Matrix& d);

  [[nodiscard]] const Matrix& operator[](Extra extra) const {
    return extras.at(static_cast<int>(extra));
  }
  [[nodiscard]] bool has(Extra extra) const { return (*this)[extra].rows != 0; }

  /// All of them one after another, on boundaries of 256 bytes.
  [[nodiscard]] Fusion placed_at(void* memory) const;
  [[nodiscard]] std::size_t bytes() const;

  /// Fills the inputs in host memory, and amax with 0. Groups take their `extent` as tokens that
  /// each pick one at random would.
  void generate(std::uint64_t seed, std::int64_t extent) const;

  void describe_in(wavemm_problem& problem) const;

  Steps steps;
  std::array<Matrix, kExtras> extras;  ///< One with no rows is absent.
};

}  // namespace wavemm::harness
