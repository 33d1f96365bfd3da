// A consumer lane's part of a tile, for take_steps().
#pragma once

#include "kernels/fused_run.cuh"
#include "kernels/hopper/block.cuh"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels::hopper {

/// The two rows of D in which a lane has sums. Those past the end stand for the last.
struct LaneRows {
  WAVEMM_DEVICE LaneRows(u32 warp_row, u32 end_row)
      : first(warp_row + threadIdx.x % 32 / 4), end(end_row) {}

  [[nodiscard]] WAVEMM_DEVICE u32 operator[](int half) const {
    return smaller(first + 8 * half, end - 1);
  }

  u32 first, end;
};

/// The scales and the bias of a warp's rows and of its tile's columns. Each lane loads every 32nd
/// column's, so there are few loads at any stride, and they can start before the sums are done.
template <class Config>
class Margins {
  using B = Block<Config>;
  static constexpr u32 kSteps = Config::kSteps;

 public:
  WAVEMM_DEVICE Margins(const Output& output, Origin origin, LaneRows rows) {
    const Fusion& fusion = output.fusion;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if constexpr ((kSteps & Steps::kRowScales) != 0)
        row_scales_[half] = fusion.a_scales.scale(origin.batch, rows[half], 0);
      if constexpr ((kSteps & Steps::kRowBias) != 0)
        row_bias_[half] = load_bias<f32>(fusion, origin.batch, rows[half], 0);
    }
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      const u32 own = origin.col + 32 * i % B::kOutputCols + threadIdx.x % 32;
      const u32 col = smaller(own, static_cast<u32>(output.n) - 1) +
                      (32 * i < B::kOutputCols ? 0 : fusion.up_offset);
      if constexpr ((kSteps & Steps::kColScales) != 0)
        col_scales_[i] = fusion.b_scales.scale(origin.batch, col, 0);
      if constexpr ((kSteps & Steps::kColBias) != 0)
        col_bias_[i] = load_bias<f32>(fusion, origin.batch, 0, col);
    }
  }

  // For the lane's i-th sum; see wgmma.cuh.
  [[nodiscard]] WAVEMM_DEVICE f32 row_scale(int i) const { return row_scales_[i / 2 % 2]; }
  [[nodiscard]] WAVEMM_DEVICE f32 col_scale(int i) const { return of_column(col_scales_, i); }
  [[nodiscard]] WAVEMM_DEVICE f32 bias(int i) const {
    return (kSteps & Steps::kRowBias) != 0 ? row_bias_[i / 2 % 2] : of_column(col_bias_, i);
  }

 private:
  static constexpr int kEach = B::kTileN / 32;

  WAVEMM_DEVICE static f32 of_column(const f32 (&values)[kEach], int i) {
    return ptx::of_lane(values[i / 16], i / 4 % 4 * 8 + threadIdx.x % 4 * 2 + i % 2);
  }

  f32 row_scales_[2] = {}, row_bias_[2] = {};
  f32 col_scales_[kEach] = {}, col_bias_[kEach] = {};
};

/// The sums' registers hold the bits of f32 values.
template <class Config, class Sum, class AddC, class StoreBefore>
struct FusedTile : Margins<Config> {
  using B = Block<Config>;

  const Output& output;
  Sum (&sums)[B::kTileN / 2];
  Origin origin;
  LaneRows rows;
  AddC add_c;
  StoreBefore store_before;

  template <int kCount = B::kTileN / 2, class Change>
  WAVEMM_DEVICE void each(Change change) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums[i] = bit_cast<Sum>(change(i, bit_cast<f32>(sums[i])));
  }
  template <class Change>
  WAVEMM_DEVICE void each_output(Change change) {
    each<B::kOutputCols / 2>(change);
  }

  [[nodiscard]] WAVEMM_DEVICE u32 col(int i) const {
    return origin.col + i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
  }
  [[nodiscard]] WAVEMM_DEVICE bool is_inside(int i) const {
    return rows.first + i / 2 % 2 * 8 < rows.end && col(i) < static_cast<u32>(output.n);
  }
  [[nodiscard]] WAVEMM_DEVICE f32 gate(int i) const {
    if constexpr (B::kGates) {
      return bit_cast<f32>(sums[i + B::kOutputCols / 2]);
    } else {
      // Rows of gates are dense.
      const Extra& gates = output.fusion.gates;
      const f32* row =
          static_cast<const f32*>(gates.data) + gates.index(origin.batch, rows[i / 2 % 2], 0);
      return row[smaller(col(i), static_cast<u32>(output.n) - 1)];
    }
  }
  WAVEMM_DEVICE void raise_amax(u32 bits) const {
    bits = ptx::largest_in_warp(bits);
    raise_to(output.fusion.amax, threadIdx.x % 32 == 0 ? bits : 0);
  }
};

/// The scales of a lane's sums at each step, where they change along k. A step has one along k, and
/// each 128 columns have one of B's. They are loaded a step ahead.
template <class Config>
class StepScales {
  using B = Block<Config>;
  static constexpr int kAcross = (B::kTileN + 127) / 128;

 public:
  WAVEMM_DEVICE StepScales(const Output& output, Origin origin, LaneRows rows)
      : fusion_(output.fusion) {
    if constexpr (Config::kScalesBlocks) {
#pragma unroll
      for (int i = 0; i < 2 + kAcross; ++i) {
        const u32 col = smaller<u32>(origin.col + (i - 2) * 128, output.n - 1);
        lines_[i] = static_cast<int>(side(i).index(origin.batch, i < 2 ? rows[i] : col, 0));
      }
    }
  }

  /// Those that no block has read yet come from DRAM, which takes longer than a step.
  WAVEMM_DEVICE void load(u32 step) {
    constexpr int kLead = 3;
#pragma unroll
    for (int i = 0; i < 2 + kAcross; ++i) {
      const Blocks& blocks = side(i);
      const auto stride = static_cast<int>(blocks.values.col_stride);
      const auto along = static_cast<int>(blocks.depth.divide(step * B::kStepDepth).quotient);
      const f32* value = static_cast<const f32*>(blocks.values.data) + (lines_[i] + along * stride);
      values_[i] = *value;
      prefetch(value + i64{kLead} * stride);
    }
  }

  /// Moves on to the step that was loaded.
  WAVEMM_DEVICE void advance() {
#pragma unroll
    for (int i = 0; i < 2 * kAcross; ++i) products_[i] = values_[i % 2] * values_[2 + i / 2];
  }

  [[nodiscard]] WAVEMM_DEVICE f32 of_sum(int i) const { return products_[i / 2 % 2 + i / 64 * 2]; }

 private:
  [[nodiscard]] WAVEMM_DEVICE const Blocks& side(int i) const {
    return i < 2 ? fusion_.a_scales : fusion_.b_scales;
  }

  const Fusion& fusion_;
  int lines_[2 + kAcross] = {};
  f32 values_[2 + kAcross] = {}, products_[2 * kAcross] = {};
};

}  // namespace wavemm::kernels::hopper
