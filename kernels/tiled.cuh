// Any type on any GPU, through the fragment API. All waves of a block load a step of A and B into
// shared memory while they multiply an earlier one.
#pragma once

#include "kernels/stream_order.cuh"
#include "kernels/tiled/loader.cuh"
#include "kernels/tiled/wave_tile.cuh"

namespace wavemm::kernels {

template <class Config>
class Tiled {
 public:
  using Arguments = TiledArguments;
  static constexpr int kThreads = Config::kWavesM * Config::kWavesN * wave::kWaveSize;

  WAVEMM_DEVICE static void run(const Arguments& args) {
    await_previous_kernel();
    WAVEMM_UNROLL_BY(1)
    for (u32 index = wave::block_index(); index < args.schedule.jobs; index += args.blocks) {
      const Job job = args.schedule.any_job(index);
      if (job.partial && job.steps == 0) continue;
      const Patch tile = args.schedule.patch(job.patch);
      WaveTile sums;
      if (job.steps > 0) Tiled(args, job, tile).multiply(sums);
      sums.drain(wave::dynamic_shared_memory(), [&](wave::coordinate at, const auto& run) {
        const i64 row = i64{tile.m} * kTileM + at.row;
        const i64 col = i64{tile.n} * kTileN + at.col;
        if (!job.partial) return finish(args.output, tile.batch, row, col, run);
        if (row >= args.output.m || col >= args.output.n) return;
        const u64 line = args.schedule.partial_tile(index, 0) * kTileM + at.row;
        run.store(static_cast<sum_t<Input>*>(args.output.partials) + line * kTileN + at.col);
      });
      if (index + args.blocks < args.schedule.jobs) wave::synchronize_workgroup();
    }
  }

 private:
  using Input = typename Config::Input;
  using WaveTile = tiled::WaveTile<Config>;
  static constexpr int kTileM = Config::kTileM, kTileN = Config::kTileN;
  static constexpr int kTileK = Config::kTileK, kStages = Config::kStages;
  using LoaderA = tiled::Loader<Config, kTileM, Config::kDenseKA>;
  using LoaderB = tiled::Loader<Config, kTileN, Config::kDenseKB>;
  static constexpr int kStageElements = LoaderA::kElements + LoaderB::kElements;
  static constexpr int kSlices = WaveTile::kSlices;

  WAVEMM_DEVICE Tiled(const Arguments& args, const Job& job, const Patch& tile)
      : a_(args.a, tile.batch, i64{tile.m} * kTileM, args.output.m),
        b_(args.b, tile.batch, i64{tile.n} * kTileN, args.output.n),
        first_(job.first_step),
        last_(job.first_step + job.steps - 1),
        next_(first_ + smaller(tile.m % 8 * args.stagger, job.steps < 2 ? 0 : job.steps - 2)),
        last_depth_(static_cast<int>(smaller<i64>(args.k - i64{last_} * kTileK, kTileK))) {}

  /// The job's last step, which alone may be short, goes first. So the loops check nothing.
  WAVEMM_DEVICE void multiply(WaveTile& sums) {
    a_.template start<true>(last_, a_in(0), last_depth_);
    b_.template start<true>(last_, b_in(0), last_depth_);
    if constexpr (Config::kStages > TiledShape::kMostStagesThroughRegisters) {
      multiply_with_direct_copies(sums);
    } else {
      multiply_through_registers(sums);
    }
    if (kStages > 1) wave::synchronize_workgroup();
  }

  /// The next step is on its way to registers while this one is multiplied.
  WAVEMM_DEVICE void multiply_through_registers(WaveTile& sums) {
    int stage = 0;
    u32 left = last_ - first_;
    WAVEMM_UNROLL_BY(1)
    do {
      a_.put(a_in(stage));
      b_.put(b_in(stage));
      wave::synchronize_workgroup();
      if (left > 0) start_next(stage, 0, 1);
      WAVEMM_UNROLL
      for (int slice = 0; slice < kSlices; ++slice) sums.multiply(operands_of(stage, slice));
      if (kStages == 1) wave::synchronize_workgroup();
      stage = after(stage);
    } while (left-- > 0);
  }

  /// All stages but one are on their way, and the registers that this frees hold the next slice.
  WAVEMM_DEVICE void multiply_with_direct_copies(WaveTile& sums) {
    using tiled::DirectCopy;
    constexpr int kAhead = kStages - 1;
    static_assert(kSlices > 1, "tile_k is only one instruction deep");
    u32 left = last_ - first_;
    DirectCopy::end_group();
    WAVEMM_UNROLL_BY(1)
    for (u32 ahead = 1; ahead < kAhead; ++ahead) {
      if (ahead <= left) start_next(ahead * kStageElements, 0, 1);
      DirectCopy::end_group();
    }
    DirectCopy::await<kAhead - 1>();
    wave::synchronize_workgroup();

    int reading = 0;
    int writing = kAhead * kStageElements;
    auto next = operands_of(reading, 0);
    WAVEMM_UNROLL_BY(1)
    do {
      WAVEMM_UNROLL
      for (int slice = 1; slice < kSlices; ++slice) {
        const auto current = next;
        next = operands_of(reading, slice);
        if (left >= kAhead) start_next(writing, slice - 1, kSlices - 1);
        sums.multiply(current);
      }
      DirectCopy::end_group();
      DirectCopy::await<kAhead - 1>();
      wave::synchronize_workgroup();
      writing = reading;
      if (left > 0) reading = after(reading);  // Past the last step, any slice will do.
      const auto current = next;
      next = operands_of(reading, 0);
      sums.multiply(current);
    } while (left-- > 0);
  }

  // A stage goes by the index of its first element.
  WAVEMM_DEVICE static Input* a_in(int stage) {
    return static_cast<Input*>(wave::dynamic_shared_memory()) + stage;
  }
  WAVEMM_DEVICE static Input* b_in(int stage) { return a_in(stage) + LoaderA::kElements; }
  WAVEMM_DEVICE static int after(int stage) {
    return stage == (kStages - 1) * kStageElements ? 0 : stage + kStageElements;
  }

  WAVEMM_DEVICE void start_next(int stage, int part, int parts) {
    a_.template start<false>(next_, a_in(stage), kTileK, part, parts);
    b_.template start<false>(next_, b_in(stage), kTileK, part, parts);
    if (part == parts - 1) next_ = next_ + 1 == last_ ? first_ : next_ + 1;
  }

  WAVEMM_DEVICE static typename WaveTile::Operands operands_of(int stage, int slice) {
    return WaveTile::template load<typename LoaderA::template Stage<false>,
                                   typename LoaderB::template Stage<true>>(a_in(stage), b_in(stage),
                                                                           slice);
  }

  LoaderA a_;
  LoaderB b_;
  u32 first_, last_, next_;
  int last_depth_;
};

}  // namespace wavemm::kernels
