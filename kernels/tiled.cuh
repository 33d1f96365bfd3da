// Any type on any GPU, through the fragment API.
#pragma once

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
    WAVEMM_UNROLL_BY(1)
    for (u32 index = wave::block_index(); index < args.schedule.jobs;
         index = args.schedule.after(index, args.blocks)) {
      const Job job = args.schedule.any_job(index);
      if (job.partial && job.steps == 0) continue;
      const Patch tile = args.schedule.patch(job.patch);
      tiled::WaveTile<Config> sums;
      if (job.steps > 0) tiled::Pipeline<Config>(args, job, tile).add_to(sums);
      sums.drain(wave::dynamic_shared_memory(), [&](wave::coordinate at, auto runs) {
        const i64 row = i64{tile.m} * kTileM + at.row;
        const i64 col = i64{tile.n} * kTileN + at.col;
        if (job.partial) {
          const u64 line = args.schedule.partial_tile(index, 0) * kTileM + at.row;
          Sum* target = static_cast<Sum*>(args.output.partials) + line * kTileN + at.col;
          WAVEMM_UNROLL
          for (int i = 0; i < kRuns; ++i) {
            const bool inside = row + i * kRowsApart < args.output.m && col < args.output.n;
            if (inside) runs(i).store(target + i * kRowsApart * kTileN);
          }
        } else {
          with_result_type<Sum>(args.output.rounding, [&](auto element) {
            Epilogue<decltype(element)>(args.output)
                .template finish<kRuns>(tile.batch, row, col, kRowsApart, runs);
          });
        }
      });
      wave::synchronize_workgroup();  // The next job reuses shared memory.
    }
  }

 private:
  using Sum = sum_t<typename Config::Input>;
  static constexpr int kTileM = Config::kTileM, kTileN = Config::kTileN;
  static constexpr int kRuns = tiled::WaveTile<Config>::kRuns,
                       kRowsApart = tiled::WaveTile<Config>::kRowsApart;
};

}  // namespace wavemm::kernels
