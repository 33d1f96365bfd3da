// The argument of the mixed kernel, and the layout that its launch must agree with.
#pragma once

#include "kernels/arguments.hpp"

namespace wavemm::kernels {

/// A stage is one swizzled row of each of the tile's lines of weights, and then the activations for
/// as much of k. The barriers follow the stages, and then each warp's image of some of its sums.
struct MixedShape {
  static constexpr int kLinesPerWarp = 16, kWarpgroupLines = 64;
  static constexpr int kImageRows = 16, kImagePitch = kLinesPerWarp + 4;
  static constexpr int kImageBytes = 4 * kImageRows * kImagePitch;

  int tile_m, tile_n, tile_k;

  /// Those that multiply.
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int warps() const { return tile_n / kLinesPerWarp; }
  /// One more warp loads. Beside 16, it brings its warpgroup, whose registers they need.
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr bool moves_registers() const { return warps() == 16; }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int threads() const {
    return 32 * (warps() + (moves_registers() ? 4 : 1));
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int stage_bytes() const {
    return tile_n * HopperShape::kRowBytes + 2 * tile_m * tile_k;
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int first_image(int stages) const {
    return stages * stage_bytes() + HopperShape::kBarrierBytes;
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int shared_bytes(int stages) const {
    return first_image(stages) + warps() * kImageBytes;
  }
};

struct MixedArguments {
  InputMaps a_maps, b_maps;        ///< B's elements are bytes.
  u32 a_batch_mask, b_batch_mask;  ///< 0 if one matrix serves the batch.
  u32 k;
  Dequantizer weights;
  Schedule schedule;
  Output output;
};

}  // namespace wavemm::kernels
