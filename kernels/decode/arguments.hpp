// The argument of the decode kernel, and the layout that its launch must agree with.
#pragma once

#include "kernels/arguments.hpp"

namespace wavemm::kernels {

/// A wave takes `share_n` of the tile's columns, and one slice of each step along k.
struct DecodeShape {
  static constexpr int kSlice = 128;
  static constexpr int kLeastGroup = 32;  ///< Weights in a row that must share a scale.
  static constexpr int kMostRowBytes = 2 * kSlice + 64;  ///< Of a slice of activations, padded.
  static constexpr int kImagePadding = 4;

  int tile_m, tile_n, tile_k, share_n;

  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int waves_k() const { return tile_k / kSlice; }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int waves() const {
    return tile_n / share_n * waves_k();
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int shared_bytes() const {
    const int for_inputs = 2 * kMostRowBytes, for_sums = 4 * (tile_n + kImagePadding);
    return waves_k() * tile_m * (for_inputs > for_sums ? for_inputs : for_sums);
  }
};

/// A and B are dense along k, in lines that start on multiples of 16 bytes.
struct DecodeArguments {
  Factor a, b;
  u32 slices;
  u32 lead;  ///< Steps by which requests for weights to be in L2 run ahead.
  u32 blocks;
  u32 early_blocks;  ///< So many may start before the previous kernel ends.
  Schedule schedule;
  Output output;
};

}  // namespace wavemm::kernels
