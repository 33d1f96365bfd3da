// A consumer warp's way from registers to D.
#pragma once

#include "kernels/hopper/block.cuh"
#include "kernels/numbers.cuh"

namespace wavemm::kernels::hopper {

/// Two neighbours in a row.
template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T first, second;
};

/// The bits of a 16-bit pair, each rounded to nearest, ties to even.
template <class T>
WAVEMM_DEVICE u32 narrow_pair(f32 first, f32 second) {
  u32 bits;
  if constexpr (kSame<T, f16>) {  // NOLINT(bugprone-branch-clone): it cannot read assembly.
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
  }
  return bits;
}

/// A lane's part of 16 rows of one strip, as bits of the output type.
struct Chunk {
  static constexpr int kWords = HopperShape::kChunkBytes / 32 / 4;
  u32 words[kWords];
};

/// Each warp has buffers of its own, so storing needs no barrier among warps.
template <class Config>
class Writer {
  using B = Block<Config>;
  using Result = typename Config::Result;

 public:
  static constexpr int kSumsPerChunk = Chunk::kWords * 4 / sizeof(Result);

  WAVEMM_DEVICE Writer(const HopperArguments& args, u32 buffers)
      : args_(args), first_buffer_(buffers), buffer_(buffers) {}

  WAVEMM_DEVICE static Chunk rounded(const f32* sums) {
    Chunk chunk;
#pragma unroll
    for (int i = 0; i < Chunk::kWords; ++i) {
      if constexpr (sizeof(Result) == 2) {
        chunk.words[i] = narrow_pair<Result>(sums[2 * i], sums[2 * i + 1]);
      } else {
        asm("mov.b32 %0, %1;" : "=r"(chunk.words[i]) : "f"(sums[i]));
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
    if constexpr (sizeof(Result) == 2) {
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

  template <bool kSurelyMapped = false>
  WAVEMM_DEVICE void send(Origin at) {
    // The copy engine would clip a chunk outside D itself, but slowly.
    const bool inside =
        at.row < static_cast<u32>(args_.output.m) && at.col < static_cast<u32>(args_.output.n);
    if (kSurelyMapped || mapped(at.col) || !inside) {
      ptx::fence_for_copy_engine();
      ptx::sync_warp();
      if (inside) ptx::store_box(buffer_, args_.d_map, {at.col, at.row, at.batch});
    } else {
      ptx::sync_warp();
      send_by_lanes(at);
    }
    ptx::commit_stores();  // Even none, since reserve() counts them.
    if constexpr (B::kBuffers == 2)
      buffer_ = 2 * first_buffer_ + HopperShape::kChunkBytes - buffer_;
  }

  /// Shared memory must outlive the copy engine's reads.
  WAVEMM_DEVICE static void finish() { ptx::await_stores<0>(); }

 private:
  WAVEMM_DEVICE void send_by_lanes(Origin at) const {
    const Output& output = args_.output;
    const int rows = static_cast<int>(output.m) - static_cast<int>(at.row);
    // Three consumers have few registers each.
    constexpr int kCols = B::kStripCols / 32, kRowsAtOnce = B::kConsumers == 3 ? 2 : 8;
    const u32 lane = threadIdx.x % 32;
    const int cols = static_cast<int>(output.n) - static_cast<int>(at.col + lane);
    auto* target = output.d.at<Result>(at.batch, at.row, at.col + lane);
#pragma unroll 1
    for (int first = 0; first < HopperShape::kChunkRows; first += kRowsAtOnce) {
      // All loads come first, since the compiler cannot move one above a store.
      Result values[kRowsAtOnce][kCols];
#pragma unroll
      for (int i = 0; i < kRowsAtOnce * kCols; ++i) {
        const u32 offset = swizzled(first + i / kCols, (lane + i % kCols * 32) * sizeof(Result));
        values[i / kCols][i % kCols] = *ptx::shared_pointer<Result>(buffer_ + offset);
      }
#pragma unroll
      for (int row = 0; row < kRowsAtOnce; ++row, target += output.d.row_stride) {
#pragma unroll
        for (int j = 0; j < kCols; ++j) {
          ptx::store_if(first + row < rows && j * 32 < cols, target + j * 32 * output.d.col_stride,
                        values[row][j]);
        }
      }
    }
  }

  const HopperArguments& args_;
  u32 first_buffer_, buffer_;
};

}  // namespace wavemm::kernels::hopper
