// Adds the slices of tiles that were cut along k, in a fixed order, and finishes them.
#pragma once

#include "kernels/epilogue.cuh"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels {

/// The grid is (cut patch, part of a tile, block of the cluster).
template <class Config>
class Reduce {
 public:
  using Arguments = ReduceArguments;
  static constexpr int kThreads = Arguments::kThreads;

  WAVEMM_DEVICE static void run(const Arguments& args) {
    __shared__ Vector team_sums[kThreads];
    const Schedule& schedule = args.schedule;
    const u32 team = 1U << args.team_bits;
    const u32 vectors = kThreads >> args.team_bits;
    const u32 member = threadIdx.x * team / kThreads;
    const u32 vector = blockIdx.y * vectors + (threadIdx.x & (vectors - 1));

    const Patch patch = schedule.patch(schedule.whole + blockIdx.x);
    const auto [rank_n, rank_m] = args.cluster_m.divide(blockIdx.z);
    const auto [tile_row, tile_col] = args.tile_n.divide(vector * kWidth);
    const i64 row = (i64{patch.m} * schedule.cluster_m + rank_m) * args.tile_m + tile_row;
    const i64 col = (i64{patch.n} * schedule.cluster_n + rank_n) * args.tile_n.value + tile_col;
    const bool inside = row < args.output.m && col < args.output.n;

    const u64 tile_vectors = args.tile_m * args.tile_n.value / kWidth;
    const u64 slice_stride = tile_vectors * schedule.cut_patches.value * schedule.cluster_size();
    const Vector* slices =
        static_cast<const Vector*>(args.output.partials) + vector +
        tile_vectors * schedule.partial_tile(schedule.whole + blockIdx.x, blockIdx.z);
    await_previous_kernel();

    Vector total = {};
    if (inside) {
#pragma unroll 4
      for (u32 slice = member; slice < schedule.slices; slice += team) {
        total.add(slices[slice * slice_stride]);
      }
    }
    team_sums[threadIdx.x] = total;
    __syncthreads();
    if (member != 0 || !inside) return;
    for (u32 other = 1; other < team; ++other) total.add(team_sums[other * vectors + threadIdx.x]);

    Epilogue<Result>(args.output).finish(patch.batch, row, col, total.sums);
  }

 private:
  using Result = typename Config::Result;
  static constexpr int kWidth = Arguments::kWidth;

  struct alignas(16) Vector {
    SumOf<Result> sums[kWidth];

    WAVEMM_DEVICE void add(Vector other) {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) sums[i] += other.sums[i];
    }
  };
};

}  // namespace wavemm::kernels
