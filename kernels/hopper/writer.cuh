// A consumer warp's way from registers to D.
#pragma once

#include "kernels/hopper/block.cuh"
#include "kernels/numbers.cuh"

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
  using Result = typename Config::Result;

 public:
  static constexpr int kSumsPerChunk = Chunk::kWords * 4 / sizeof(Result);

  WAVEMM_DEVICE Writer(const HopperArguments& args, u32 buffers) : args_(args), first_buffer_(buffers), buffer_(buffers) {}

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

  // A store is reserve(), fill() and send().

  WAVEMM_DEVICE void reserve() const {
    ptx::await_stores<B::kBuffers - 1>();
    ptx::sync_warp();
  }

  WAVEMM_DEVICE void fill(const Chunk& chunk) const {
#pragma unroll
    for (int pair = 0; pair < kSumsPerChunk / 2; ++pair) {
      const u32 address = buffer_ + pair_offset<Result>(pair);
      if constexpr (sizeof(Result) == 2) {
        asm volatile("st.shared.b32 [%0], %1;" ::"r"(address), "r"(chunk.words[pair]) : "memory");
      } else {
        asm volatile("st.shared.v2.b32 [%0], {%1, %2};" ::"r"(address), "r"(chunk.words[2 * pair]),
                     "r"(chunk.words[2 * pair + 1])
                     : "memory");
      }
    }
  }

  WAVEMM_DEVICE void send(Origin at) {
    ptx::fence_for_copy_engine();
    ptx::sync_warp();
    if (!args_.d_mapped) {
      send_by_lanes(at);
    } else if (ptx::elected()) {
      ptx::store_box(buffer_, args_.d_map, {at.col, at.row, at.batch}, args_.d_policy);
    }
    if constexpr (B::kBuffers == 2) buffer_ = 2 * first_buffer_ + HopperShape::kChunkBytes - buffer_;
  }

  /// Shared memory must outlive the copy engine's reads.
  WAVEMM_DEVICE static void finish() { ptx::await_stores<0>(); }

 private:
  WAVEMM_DEVICE void send_by_lanes(Origin at) const {
    const Output& output = args_.output;
    const int rows = static_cast<int>(output.m) - static_cast<int>(at.row);
#pragma unroll 1
    for (u32 col = threadIdx.x % 32; col < B::kStripCols && at.col + col < output.n; col += 32) {
      Result* target = output.d.at<Result>(at.batch, at.row, at.col + col);
#pragma unroll 8
      for (int row = 0; row < HopperShape::kChunkRows; ++row, target += output.d.row_stride) {
        const auto value = *ptx::shared_pointer<Result>(buffer_ + swizzled(row, col * sizeof(Result)));
        if (row < rows) *target = value;
      }
    }
    ptx::sync_warp();
  }

  const HopperArguments& args_;
  u32 first_buffer_, buffer_;
};

}  // namespace wavemm::kernels::hopper
