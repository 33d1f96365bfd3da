// What the producer and the consumers of a block both know.
#pragma once

#include "kernels/hopper/ring.cuh"
#include "kernels/numbers.cuh"

namespace wavemm::kernels::hopper {

/// The first element of a block's tile of D.
struct Origin {
  u32 batch, row, col;
  u32 end_row;  ///< Of its group, if groups divide m.
};

/// The grid is (rank_m, rank_n, cluster): one cluster wide and high.
template <class Config>
struct Block {
  using Element = part_t<typename Config::Result>;
  static constexpr int kStageDepth =
      HopperShape::kRowBytes / sizeof(storage_t<typename Config::Input>);
  /// A step of split f32 takes a stage for each part.
  static constexpr int kStepDepth = kStageDepth * Config::kPlanes;
  static constexpr int kTileM = Config::kTileM, kTileN = Config::kTileN;
  /// If so, the tile's left half is gates, and its right half what they multiply.
  static constexpr bool kGates = Config::kGates;
  static constexpr int kOutputCols = kGates ? kTileN / 2 : kTileN;
  static constexpr bool kGrouped = Config::kGrouping != Grouping::none;
  static constexpr bool kGroupsRows = Config::kGrouping == Grouping::along_m;
  static constexpr int kConsumers = HopperShape{kTileM, kTileN}.consumers();
  static constexpr int kBuffers = HopperShape{kTileM, kTileN}.buffers();
  static constexpr int kStageBytes = HopperShape{kTileM, kTileN}.stage_bytes();
  static constexpr int kBytesOfA = kTileM * HopperShape::kRowBytes;

  // C and D move in strips of one swizzled row's width. C's strips pass through the ring, each the
  // size of a stage's A, as many to a stage as fit.
  static constexpr int kStripCols = HopperShape::kRowBytes / sizeof(Element);
  static constexpr int kStrips = (kOutputCols + kStripCols - 1) / kStripCols;
  static constexpr int kStripsPerStage = kStageBytes / kBytesOfA;

  using Stages = Ring<Config::kStages, kStageBytes>;

  /// The last strip ends with the tile, and so may overlap the one before it.
  WAVEMM_DEVICE static u32 col_of_strip(u32 strip) {
    if constexpr (kOutputCols % kStripCols == 0) return strip * kStripCols;
    return smaller<u32>(strip * kStripCols, kOutputCols - kStripCols);
  }

  WAVEMM_DEVICE static u32 rank_m() { return blockIdx.x; }
  WAVEMM_DEVICE static u32 rank_n() { return blockIdx.y; }
  WAVEMM_DEVICE static u32 rank() { return rank_n() * gridDim.x + rank_m(); }
  WAVEMM_DEVICE static u32 first_job() { return blockIdx.z; }
  WAVEMM_DEVICE static u32 job_stride() { return gridDim.z; }

  WAVEMM_DEVICE static Origin origin(const Schedule& schedule, const Job& job) {
    const Patch patch = schedule.patch(job.patch);
    return {patch.batch, (patch.m * schedule.cluster_m + rank_m()) * kTileM,
            (patch.n * schedule.cluster_n + rank_n()) * kOutputCols, 0};
  }
  WAVEMM_DEVICE static Origin origin(const GroupJob& job) {
    return {job.group, job.row + rank_m() * kTileM,
            (job.across * gridDim.y + rank_n()) * kOutputCols, job.end_row};
  }
  WAVEMM_DEVICE static u32 end_row(const Output& output, Origin origin) {
    return kGroupsRows ? origin.end_row : static_cast<u32>(output.m);
  }
  /// A group with no k takes one step of zeros.
  WAVEMM_DEVICE static u32 steps(const GroupJob& job) {
    constexpr u32 kDepth = Config::kPlanes == 1 ? kStepDepth : kStageDepth;
    return job.depth == 0 ? 1 : (job.depth + kDepth - 1) / kDepth;
  }
};

/// The offset of a byte among swizzled rows.
WAVEMM_DEVICE u32 swizzled(u32 row, u32 byte) {
  return row * HopperShape::kRowBytes + (byte ^ (row % 8 * 16));
}

/// The offset, among a warp's 16 rows of a strip, of a lane's sums 2 * pair and 2 * pair + 1.
template <class Element>
WAVEMM_DEVICE u32 pair_offset(int pair) {
  const u32 lane = threadIdx.x % 32;
  const u32 first = swizzled(lane / 4, lane % 4 * 2 * sizeof(Element));
  return (first ^ (pair / 2 * 8 * sizeof(Element))) + pair % 2 * 8 * HopperShape::kRowBytes;
}

}  // namespace wavemm::kernels::hopper
