#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "core/types.hpp"

namespace wavemm::gpu {

/// All that is fixed when a kernel is compiled. Sizes, strides, scalars, clusters and the
/// schedule are arguments, so that few kernels serve all problems.
struct KernelSpec {
  enum class Kind : std::uint8_t { hopper, fma, pack, reduce };

  Kind kind = Kind::pack;
  Type input = Type::f32, result = Type::f32;
  bool dense_k_a = false, dense_k_b = false;
  int tile_m = 0, tile_n = 0, stages = 0;

  auto operator<=>(const KernelSpec&) const = default;

  /// The most dynamic shared memory that a launch may ask for.
  [[nodiscard]] int shared_bytes() const;

  /// The entry point's name, which profilers show.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string source() const;
};

}  // namespace wavemm::gpu
