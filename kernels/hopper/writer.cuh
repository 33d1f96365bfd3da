// A consumer warp's way from registers to D.
#pragma once

#include "kernels/hopper/block.cuh"

namespace wavemm::kernels::hopper {

/// A lane's part of 16 rows of one strip, as bits of the output type.
struct Chunk {
  static constexpr int kWords = HopperShape::kChunkBytes / 32 / 4;
  u32 words[kWords];
};

/// Each warp has buffers of its own, so storing needs no barrier among warps.
template <class Config>
class Writer {
  using B = Block<Config>;
  using Result = typename B::Element;

 public:
  static constexpr int kSumsPerChunk = Chunk::kWords * 4 / sizeof(Result);

  WAVEMM_DEVICE Writer(const HopperArguments& args, u32 buffers)
      : args_(args), first_buffer_(buffers), buffer_(buffers) {}

  /// `sums` hold the bits of the epilogue's values.
  template <class Sum>
  WAVEMM_DEVICE static Chunk rounded(const Sum* sums) {
    Chunk chunk;
#pragma unroll
    for (int i = 0; i < Chunk::kWords; ++i) {
      const auto pair = [&](auto at) {
        return narrow_pair<Result>(bit_cast<f32>(sums[2 * at]), bit_cast<f32>(sums[2 * at + 1]));
      };
      if constexpr (sizeof(Result) == 1) {
        chunk.words[i] = pair(2 * i) | pair(2 * i + 1) << 16;
      } else if constexpr (sizeof(Result) == 2) {
        chunk.words[i] = pair(i);
      } else {
        chunk.words[i] = ptx::bits_of(sums[i]);
      }
    }
    return chunk;
  }

  /// Whether the copy engine can store the strip that starts at this column.
  [[nodiscard]] WAVEMM_DEVICE bool mapped(u32 col) const { return col < args_.mapped_cols; }

  // A store is reserve(), fill() and send().

  WAVEMM_DEVICE void reserve() const {
    ptx::await_stores<B::kBuffers - 1>();
    ptx::sync_warp();
  }

  WAVEMM_DEVICE void fill(const Chunk& chunk) const {
    if constexpr (sizeof(Result) == 1) {
#pragma unroll
      for (int i = 0; i < 2 * Chunk::kWords; ++i) {
        ptx::store_byte_pair(buffer_ + pair_offset<Result>(i), chunk.words[i / 2] >> i % 2 * 16);
      }
    } else if constexpr (sizeof(Result) == 2) {
      const u32 lane = threadIdx.x % 32;
      const u32 first = swizzled(lane % 16, lane / 16 * 16);
#pragma unroll
      for (int i = 0; i < Chunk::kWords; i += 4) {
        ptx::store_matrices(buffer_ + (first ^ (i * 8)), &chunk.words[i]);
      }
    } else {
#pragma unroll
      for (int i = 0; i < Chunk::kWords; i += 2) {
        ptx::store_pair(buffer_ + pair_offset<Result>(i / 2), &chunk.words[i]);
      }
    }
  }

  /// To D, or with kBefore to the second output.
  template <bool kSurelyMapped = false, bool kBefore = false>
  WAVEMM_DEVICE void send(Origin at) {
    const Output& output = args_.output;
    const u32 end_row = B::end_row(output, at);
    // The copy engine would clip a chunk outside D itself, but slowly. It cannot clip at a group's
    // end.
    const bool inside = at.row < end_row && at.col < static_cast<u32>(output.n);
    const bool whole = !B::kGroupsRows || at.row + HopperShape::kChunkRows <= end_row;
    if (kSurelyMapped ||
        (whole && (kBefore ? at.col < args_.mapped_cols_before : mapped(at.col))) || !inside) {
      ptx::fence_for_copy_engine();
      ptx::sync_warp();
      if (inside) {
        ptx::store_box(buffer_, kBefore ? args_.before_map : args_.d_map,
                       {at.col, at.row, B::kGroupsRows ? 0 : at.batch});
      }
    } else {
      ptx::sync_warp();
      const Extra& before = output.fusion.before;
      send_by_lanes(at, kBefore ? Strided{before.data, before.row_stride, before.col_stride,
                                          before.batch_stride}
                                : output.d);
    }
    ptx::commit_stores();  // Even none, since reserve() counts them.
    if constexpr (B::kBuffers == 2)
      buffer_ = 2 * first_buffer_ + HopperShape::kChunkBytes - buffer_;
  }

  /// Shared memory must outlive the copy engine's reads.
  WAVEMM_DEVICE static void finish() { ptx::await_stores<0>(); }

 private:
  WAVEMM_DEVICE void send_by_lanes(Origin at, const Strided& to) const {
    const Output& output = args_.output;
    const int rows = static_cast<int>(B::end_row(output, at)) - static_cast<int>(at.row);
    // Three consumers have few registers each.
    constexpr int kCols = B::kStripCols / 32, kRowsAtOnce = B::kConsumers == 3 || kCols > 2 ? 2 : 8;
    const u32 lane = threadIdx.x % 32;
    const int cols = static_cast<int>(output.n) - static_cast<int>(at.col + lane);
    auto* target = to.at<Result>(at.batch, at.row, at.col + lane);
#pragma unroll 1
    for (int first = 0; first < (B::kGroupsRows ? smaller(rows, +HopperShape::kChunkRows)
                                                : HopperShape::kChunkRows);
         first += kRowsAtOnce) {
      // All loads come first, since the compiler cannot move one above a store.
      Result values[kRowsAtOnce][kCols];
#pragma unroll
      for (int i = 0; i < kRowsAtOnce * kCols; ++i) {
        const u32 offset = swizzled(first + i / kCols, (lane + i % kCols * 32) * sizeof(Result));
        values[i / kCols][i % kCols] = *ptx::shared_pointer<Result>(buffer_ + offset);
      }
#pragma unroll
      for (int row = 0; row < kRowsAtOnce; ++row, target += to.row_stride) {
#pragma unroll
        for (int j = 0; j < kCols; ++j) {
          ptx::store_if(first + row < rows && j * 32 < cols, target + j * 32 * to.col_stride,
                        values[row][j]);
        }
      }
    }
  }

  const HopperArguments& args_;
  u32 first_buffer_, buffer_;
};

}  // namespace wavemm::kernels::hopper
