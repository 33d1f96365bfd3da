// Each kernel's one argument, and the constants that its launch must agree with.
#pragma once

#include "kernels/common.hpp"
#include "kernels/fusion.hpp"
#include "kernels/groups.hpp"
#include "kernels/schedule.hpp"

namespace wavemm::kernels {

/// A or B. Its rows are its lines: rows of A, or columns of B.
struct Factor : Strided {
  /// For a complex B, a bit for each element of a number's 2x2 block, by line and then by k.
  u32 negated;
  u32 up_offset;  ///< See Fusion.
  Dequantizer weights;
};

/// What each block of a pack that splits f32 saw of A and of B; see split::Range::mark().
struct Marks {
  static constexpr int kPerLoad = 8, kMost = 2048;

  unsigned char* pairs;
  u32 count;  ///< A multiple of kPerLoad.
};

/// Where finished sums go.
struct Output {
  Strided c, d;  ///< c.data is null if C must not be read.
  i64 m, n;
  double alpha, beta;
  double alpha_imag, beta_imag;
  void* partials;     ///< Row-major tiles of sums; see Schedule::partial_tile().
  Rounding rounding;  ///< To the type of C and D.
  Fusion fusion;
  Groups groups;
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
  Factor a, b;
  i64 k;
  Schedule schedule;
  Output output;
  u32 blocks;
  u32 stagger;           ///< Neighbouring rows of tiles start k this many steps apart.
  bool lets_next_start;  ///< See await_previous_kernel().
  /// If there are any, the kernel only redoes a product whose split into bf16 was not exact.
  Marks marks;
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

/// A copy into lines of 16-byte vectors. Neighbouring threads take a piece of a line, and then the
/// same piece of the next. A piece is the whole line unless the copy transposes.
struct PackJob {
  Factor source;
  void* target;
  u32 length, batches;
  u32 vectors_per_line;  ///< In each plane.
  Divisor piece_vectors, lines, pieces_per_line;
  Divisor plane_vectors;  ///< The planes of a split take turns, this many vectors each.
  u32 chunks;             ///< Of a vector for each thread.
  u32 first_block;
};

struct PackArguments {
  static constexpr int kThreads = 256;
  static constexpr int kSharedBytes = 64;

  PackJob jobs[3];  ///< A, B and C.
  u32 blocks;
  Marks marks;
};

/// The resources of the hopper kernel for a tile.
struct HopperShape {
  static constexpr int kStep = 64;       ///< Elements of k in a stage, if they have 16 bits.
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
  /// Where k is not B's dense dimension, its lines come kStep at a time.
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int stage_bytes() const {
    return (tile_m + (tile_n + kStep - 1) / kStep * kStep) * kRowBytes;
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

/// How one call's start overlaps the end of the call before it.
struct HopperWarmup {
  /// A block prefetches every `spacing`-th of its first job's first stages, of A and of B.
  u32 stages, a_spacing, b_spacing;
  /// If not 0, the next kernel may start only when so many stages are left to load.
  u32 lead_stages;
};

struct HopperArguments {
  InputMaps a_maps, b_maps;
  TensorMap c_map, d_map, before_map;
  Schedule schedule;
  u32 a_batch_mask, b_batch_mask, c_batch_mask;  ///< 0 if one matrix serves the batch.
  /// The copy engine stores the strips of D that start before this column, and warps the rest.
  u32 mapped_cols, mapped_cols_before;
  HopperWarmup warmup;
  Output output;
};

}  // namespace wavemm::kernels
