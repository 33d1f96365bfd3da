// Any type on any GPU, through the fragment API.
#pragma once

#include "kernels/split.cuh"
#include "kernels/stream_order.cuh"
#include "kernels/tiled/pipeline.cuh"

namespace wavemm::kernels {

template <class Config>
class Tiled {
 public:
  using Arguments = TiledArguments;
  static constexpr int kThreads = Config::kWavesM * Config::kWavesN * wave::kWaveSize;

  WAVEMM_DEVICE static void run(const Arguments& args) {
    await_previous_kernel(args.lets_next_start);
    if constexpr (kSame<typename Config::Input, f32>) {
      if (args.marks.count > 0 && split::was_exact(args.marks)) return;
    }
    u32 index = wave::block_index();
    WAVEMM_UNROLL_BY(1)
    do {
      const Job job = anew(args).schedule.any_job(index);
      if (job.steps > 0 || !job.partial) {
        const Patch tile = anew(args).schedule.patch(job.patch);
        if (WAVEMM_SM && kHasSpareRegisters && !job.partial) prefetch_c(args.output, tile);
        WaveTile sums;
        if (job.steps > 0) tiled::Pipeline<Config>(anew(args), job, tile).add_to(sums);
        store(args, sums, forgetting(index));
        wave::synchronize_workgroup();  // The next job reuses shared memory.
      }
      index = anew(args).schedule.after(index, args.blocks);
    } while (index < args.schedule.jobs);
  }

 private:
  using Sum = sum_t<typename Config::Input>;
  using WaveTile = tiled::WaveTile<Config>;
  static constexpr int kTileM = Config::kTileM, kTileN = Config::kTileN;
  static constexpr int kRuns = WaveTile::kRuns, kRowsApart = WaveTile::kRowsApart;

  static constexpr bool kHasSpareRegisters = kTileM * kTileN <= 64 * kThreads;

  /// AMD's compiler would load all arguments at the start, into more registers than there are.
  WAVEMM_DEVICE static const Arguments& anew(const Arguments& args) {
    return (&args)[tiled::fresh_zero()];
  }

  /// The same index. NVIDIA's compiler must work out the job anew from it, rather than spill that.
  WAVEMM_DEVICE static u32 forgetting(u32 index) {
#ifdef __CUDA_ARCH__
    if constexpr (!kHasSpareRegisters) asm volatile("" : "+r"(index));
#endif
    return index;
  }

  WAVEMM_DEVICE static void store(const Arguments& args, const WaveTile& sums, u32 index) {
    const Job job = anew(args).schedule.any_job(index);
    const Patch tile = anew(args).schedule.patch(job.patch);
    sums.drain(wave::dynamic_shared_memory(), [&](wave::coordinate at, auto runs) {
      const i64 row = i64{tile.m} * kTileM + at.row;
      const i64 col = i64{tile.n} * kTileN + at.col;
      if (job.partial) return store_partial(anew(args), index, at, row, col, runs);
      finish(anew(args).output, tile.batch, row, col, runs);
    });
  }

  /// The epilogue loads C a run at a time, and waits for each.
  WAVEMM_DEVICE static void prefetch_c(const Output& output, Patch tile) {
    if (output.c.data == nullptr || output.c.col_stride != 1) return;
    with_epilogue<typename Config::Result, Sum>(output, [&](auto epilogue) {
      using Element = typename decltype(epilogue)::Element;
      constexpr u32 kStride = smaller<u32>(64 / sizeof(Element), kTileN),
                    kPerRow = kTileN / kStride;
      WAVEMM_UNROLL_BY(1)
      for (u32 i = wave::thread_index(); i < kTileM * kPerRow; i += kThreads) {
        const i64 row = i64{tile.m} * kTileM + i / kPerRow;
        const i64 col = i64{tile.n} * kTileN + i % kPerRow * kStride;
        if (row < output.m && col < output.n) prefetch(output.c.at<Element>(tile.batch, row, col));
      }
    });
  }

  template <class Runs>
  WAVEMM_DEVICE static void finish(const Output& output, u32 batch, i64 row, i64 col, Runs runs) {
    with_epilogue<typename Config::Result, Sum>(output, [&](const auto& epilogue) {
      epilogue.template finish<kRuns>(batch, row, col, kRowsApart, runs);
    });
  }

  /// The first run is at `in_tile`, and at `row` and `col` of D.
  template <class Runs>
  WAVEMM_DEVICE static void store_partial(const Arguments& args, u32 job, wave::coordinate in_tile,
                                          i64 row, i64 col, Runs runs) {
    const u64 line = args.schedule.partial_tile(job, 0) * kTileM + in_tile.row;
    Sum* target = static_cast<Sum*>(args.output.partials) + line * kTileN + in_tile.col;
    WAVEMM_UNROLL
    for (int i = 0; i < kRuns; ++i) {
      const bool inside = row + i * kRowsApart < args.output.m && col < args.output.n;
      if (inside) runs(i).store(target + i * kRowsApart * kTileN);
    }
  }
};

}  // namespace wavemm::kernels
