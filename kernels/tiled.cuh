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
    if constexpr (Config::kGrouping == Grouping::none) {
      take_jobs(args);
    } else {
      take_groups(args);
    }
  }

 private:
  using Span = tiled::Span;
  using WaveTile =
      tiled::WaveTile<Config, Either<Config::kScalesBlocks, f32, typename Config::Sum>>;
  using Sum = typename WaveTile::Sum;
  static constexpr int kTileM = Config::kTileM, kTileN = Config::kTileN, kTileK = Config::kTileK;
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

  WAVEMM_DEVICE static void take_jobs(const Arguments& args) {
    u32 index = wave::block_index();
    WAVEMM_UNROLL_BY(1)
    do {
      const Job job = anew(args).schedule.any_job(index);
      if (job.steps > 0 || !job.partial) {
        const Patch tile = anew(args).schedule.patch(job.patch);
        if (WAVEMM_SM && kHasSpareRegisters && !job.partial) prefetch_c(args.output, tile);
        WaveTile sums;
        if (job.steps > 0) {
          const Arguments& fresh = anew(args);
          add_to(sums, fresh,
                 {tile.batch, i64{tile.m} * kTileM, fresh.output.m, i64{tile.n} * kTileN, 0,
                  fresh.k, job.first_step, job.steps, tile.m % 8 * fresh.stagger});
        }
        store(args, sums, forgetting(index));
        wave::synchronize_workgroup();  // The next job reuses shared memory.
      }
      index = anew(args).schedule.after(index, args.blocks);
    } while (index < args.schedule.jobs);
  }

  WAVEMM_DEVICE static void take_groups(const Arguments& args) {
    GroupWalk<Config::kGrouping> walk(args.output.groups);
    WAVEMM_UNROLL_BY(1)
    for (u32 index = wave::block_index(); walk.reach(index); index += args.blocks) {
      const GroupJob job = walk.job(index);
      const i64 col = i64{job.across} * kTileN;
      WaveTile sums;
      if (job.depth > 0) {
        add_to(sums, anew(args),
               {job.group, job.row, job.end_row, col, job.first_k, job.depth, 0,
                (job.depth + kTileK - 1) / kTileK, 0});
      }
      sums.drain(wave::dynamic_shared_memory(), [&](wave::coordinate at, auto runs) {
        finish(anew(args).output, {job.group, job.row + at.row, col + at.col}, job.end_row, runs);
      });
      wave::synchronize_workgroup();
    }
  }

  /// For a column of the sums. Those past the last stand for it.
  WAVEMM_DEVICE static u32 column_of_b(const Output& output, u32 col) {
    const u32 last = output.n - 1;
    return Config::kGates ? smaller(col / 2, last) + col % 2 * output.fusion.up_offset
                          : smaller(col, last);
  }

  WAVEMM_DEVICE static void add_to(WaveTile& sums, const Arguments& args, const Span& span) {
    if constexpr (Config::kScalesBlocks) {
      const Blocks &of_a = args.output.fusion.a_scales, &of_b = args.output.fusion.b_scales;
      const u32 steps = smaller(of_a.depth.value, of_b.depth.value) / kTileK;
      WAVEMM_UNROLL_BY(1)
      for (Span block = span; block.first_step < span.steps; block.first_step += steps) {
        block.steps = smaller(steps, span.steps - block.first_step);
        tiled::WaveTile<Config> unscaled;
        tiled::Pipeline<Config>(args, block).add_to(unscaled);
        const u32 k = block.first_step * kTileK;
        const int zero = tiled::fresh_zero();
        sums.add_scaled(unscaled, [&](wave::coordinate at) {
          return of_a.scale(span.batch, smaller<u32>(span.row + at.row + zero, span.end_row - 1),
                            k) *
                 of_b.scale(span.batch, column_of_b(args.output, span.col + at.col + zero), k);
        });
      }
    } else {
      tiled::Pipeline<Config>(args, span).add_to(sums);
    }
  }

  WAVEMM_DEVICE static void store(const Arguments& args, const WaveTile& sums, u32 index) {
    const Job job = anew(args).schedule.any_job(index);
    const Patch tile = anew(args).schedule.patch(job.patch);
    sums.drain(wave::dynamic_shared_memory(), [&](wave::coordinate at, auto runs) {
      const i64 row = i64{tile.m} * kTileM + at.row;
      const i64 col = i64{tile.n} * kTileN + at.col;
      if (job.partial) return store_partial(anew(args), index, at, row, col, runs);
      const Output& output = anew(args).output;
      finish(output, {tile.batch, row, col}, output.m, runs);
    });
  }

  /// The epilogue waits for each of its loads of C.
  WAVEMM_DEVICE static void prefetch_c(const Output& output, Patch tile) {
    if (output.c.data == nullptr || output.c.col_stride != 1) return;
    with_epilogue<Config, Sum>(output, [&](auto epilogue) {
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
  WAVEMM_DEVICE static void finish(const Output& output, Place first, i64 end_row, Runs runs) {
    with_epilogue<Config, Sum>(output, [&](const auto& epilogue) {
      if constexpr (Config::kGates) {
        epilogue.template finish_pairs<kRuns>({first.batch, first.row, first.col / 2}, end_row,
                                              kRowsApart, runs);
      } else {
        epilogue.template finish<kRuns, WAVEMM_SM && kHasSpareRegisters>(first, end_row, kRowsApart,
                                                                         runs);
      }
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
