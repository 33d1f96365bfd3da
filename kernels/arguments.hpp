// Each kernel's one argument, and the constants that its launch must agree with.
#pragma once

#include "kernels/common.hpp"
#include "kernels/schedule.hpp"

namespace wavemm::kernels {

/// From the type of the sums to that of C and D.
enum class Rounding : unsigned char { none, to_f16, to_bf16 };

/// Where finished sums go.
struct Output {
  Strided c, d;  ///< c.data is null if C must not be read.
  i64 m, n;
  double alpha, beta;
  void* partials;  ///< Row-major tiles of sums; see Schedule::partial_tile().
  Rounding rounding;
};

/// The resources of the tiled kernel.
struct TiledShape {
  static constexpr int kBandRows = 16;  ///< A wave multiplies and stores this many rows at a time.
  /// With more, copies go straight to shared memory, as only NVIDIA's can.
  static constexpr int kMostStagesThroughRegisters = 2;

  int tile_m, tile_n, tile_k;
  int waves_m, waves_n;
  int stages;

  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int shared_bytes(int input_bytes) const {
    const int for_inputs = stages * (tile_m + tile_n) * tile_k * input_bytes;
    const int for_sums = waves_m * kBandRows * tile_n * (input_bytes == 8 ? 8 : 4);
    return for_inputs > for_sums ? for_inputs : for_sums;
  }
};

struct TiledArguments {
  Strided a, b;  ///< B is transposed, so that the rows of both run along k.
  i64 k;
  Schedule schedule;
  Output output;
  u32 blocks;
  u32 stagger;           ///< Neighbouring rows of tiles start k this many steps apart.
  bool lets_next_start;  ///< See await_previous_kernel().
};

struct SelfCheckArguments {
  u32* verdicts;  ///< Each lane of the one wave writes 1 if its results are right.
};

struct ReduceArguments {
  static constexpr int kThreads = 256, kWidth = 8;

  Schedule schedule;
  Output output;
  u32 tile_m;
  Divisor tile_n, cluster_m;
  u32 team_bits;  ///< 2^team_bits threads share the slices of each kWidth elements.
};

/// A copy into 16-byte-aligned rows.
struct PackJob {
  Strided source;
  void* target;
  u32 cols, element_bytes;
  u32 vectors;  ///< 16-byte pieces of the target.
  Divisor vectors_per_row, rows;
};

struct PackArguments {
  static constexpr int kThreads = 256, kVectorsPerThread = 2;

  PackJob jobs[3];
};

/// The resources of the hopper kernel for a tile.
struct HopperShape {
  static constexpr int kStep = 64;       ///< Elements of k in a stage.
  static constexpr int kRowBytes = 128;  ///< Everything in shared memory is swizzled rows of this.
  static constexpr int kChunkRows = 16;  ///< A warp stores its results this many rows at a time.
  static constexpr int kChunkBytes = kChunkRows * kRowBytes;
  static constexpr int kMaxStages = 16;
  static constexpr int kSharedBytes = 227 * 1024;
  static constexpr int kBarrierBytes = 2 * kMaxStages * 8;

  int tile_m, tile_n;

  /// Warpgroups that multiply, 64 rows each. One more loads.
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int consumers() const { return tile_m / 64; }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int threads() const { return 128 * (consumers() + 1); }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int stage_bytes() const {
    return (tile_m + tile_n) * kRowBytes;
  }
  /// Chunks that each warp stages for stores: two, unless that leaves under four stages.
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int buffers() const {
    return bytes_with(4, 2) <= kSharedBytes ? 2 : 1;
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int shared_bytes(int stages) const {
    return bytes_with(stages, buffers());
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int max_stages() const {
    return smaller(kMaxStages, (kSharedBytes - shared_bytes(0)) / stage_bytes());
  }

 private:
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int bytes_with(int stages, int buffers) const {
    return stages * stage_bytes() + 4 * consumers() * buffers * kChunkBytes + kBarrierBytes;
  }
};

/// A CUtensorMap over (dense dimension, other dimension, batch).
struct alignas(64) TensorMap {
  u64 opaque[16];
};

/// A or B. The copy engine is several times slower at filling rows outside a matrix than at loading
/// rows inside it, so where k is the dense dimension the last, short box has a map of its own.
struct InputMaps {
  TensorMap full, last;
};

struct HopperArguments {
  InputMaps a_maps, b_maps;
  TensorMap c_map, d_map;
  Schedule schedule;
  u32 a_batch_mask, b_batch_mask, c_batch_mask;  ///< 0 if one matrix serves the batch.
  /// The copy engine stores the strips of D that start before this column, and warps the rest.
  u32 mapped_cols;
  Output output;
};

}  // namespace wavemm::kernels
