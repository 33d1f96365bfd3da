// The tiny and thin kernels, for products that memory or a launch's latency bounds. Both read A and
// B where they lie, at any alignment. A block of tiny takes many matrices, and the workers of a
// block of thin share k.
#pragma once

#include "kernels/small/loader.cuh"
#include "kernels/small/strands.cuh"
#include "kernels/small/worker.cuh"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels {

/// A block takes one job.
template <class Config>
class Small {
 public:
  using Arguments = SmallArguments;
  static constexpr int kThreads = Config::kThreads;

  WAVEMM_DEVICE static void run(const Arguments& args) {
    const u32 index = wave::block_index();
    const Schedule& schedule = args.schedule;
    // These two tests only save work, of which a block may have little.
    const Job job = kMatrices > 1 ? Job{index, 0, schedule.steps, false} : schedule.job(index);
    const Patch patch =
        schedule.per_batch.value == 1 ? Patch{job.patch, 0, 0} : schedule.patch(job.patch);
    const small::Region region = region_of(args, patch);
    Worker worker;
    // An array of pointers may be the previous kernel's work.
    if (args.a.bytes.indirect || args.b.bytes.indirect) await_previous_kernel(false);
    if constexpr (kStages == 0) {
      multiply_unstaged(args, job, region, worker);
    } else {
      multiply(args, job, region, worker);
      wave::synchronize_workgroup();  // The sums overwrite the stages.
    }
    const small::Writer<Config> writer(args, region);
    worker.hand_to(writer);
    wave::synchronize_workgroup();
    if (job.partial) return writer.store_partial(index);
    writer.finish();
  }

 private:
  using Worker = small::Worker<Config>;
  using LoaderA = small::Loader<small::Side<Config, false>>;
  using LoaderB = small::Loader<small::Side<Config, true>>;
  static constexpr int kTileM = Config::kTileM, kTileN = Config::kTileN, kTileK = Config::kTileK;
  static constexpr int kMatrices = Config::kMatrices;
  static constexpr u32 kStages = Config::kStages;

  WAVEMM_DEVICE static int at_most(int most, i64 left) {
    return static_cast<int>(smaller<i64>(left, most));
  }

  WAVEMM_DEVICE static small::Region region_of(const Arguments& args, const Patch& patch) {
    const i64 batch = i64{patch.batch} * kMatrices;
    const i64 row = i64{patch.m} * kTileM;
    const i64 col = i64{patch.n} * kTileN;
    return {batch,
            row,
            col,
            kMatrices > 1 ? at_most(kMatrices, args.batches - batch) : 1,
            at_most(kTileM, args.output.m - row),
            at_most(kTileN, args.output.n / small::kPartsOfResult<Config> - col)};
  }

  WAVEMM_DEVICE static bool may_start_early(const Arguments& args) {
    return WAVEMM_SM >= 90 && wave::block_index() < args.early_blocks;
  }

  WAVEMM_DEVICE static void multiply_unstaged(const Arguments& args, const Job& job,
                                              const small::Region& region, Worker& worker) {
    const small::Strands<small::Side<Config, false>> a(args.a, region.batch, region.row,
                                                       region.rows, Worker::place().row);
    const small::Strands<small::Side<Config, true>> b(args.b, region.batch, region.col, region.cols,
                                                      Worker::place().col);
    i64 first_k = i64{job.first_step} * kTileK;
    if (may_start_early(args)) {
      const int depth = at_most(job.steps > 1 ? 2 * kTileK : kTileK, args.k - first_k);
      WAVEMM_UNROLL_BY(1)
      for (int k = Worker::part(); k < depth; k += small::shape_of<Config>().parts()) {
        a.prefetch_at(first_k + k);
        b.prefetch_at(first_k + k);
      }
    }
    if (job.first_step == 0) small::Writer<Config>::prefetch_c(args, region);
    await_previous_kernel();

    WAVEMM_UNROLL_BY(1)
    for (u32 step = 0; step < job.steps; ++step, first_k += kTileK) {
      const int depth = at_most(kTileK, args.k - first_k);
      worker.add(a.read(first_k, Worker::part(), depth), b.read(first_k, Worker::part(), depth));
    }
  }

  WAVEMM_DEVICE static void multiply(const Arguments& args, const Job& job,
                                     const small::Region& region, Worker& worker) {
    const int last_depth = at_most(kTileK, args.k - i64{job.first_step + job.steps - 1} * kTileK);
    const LoaderA a(args.a, region, region.row, region.rows, job, last_depth);
    const LoaderB b(args.b, region, region.col, region.cols, job, last_depth);

    const u32 stages = smaller(u32{kStages}, job.steps);
    if (may_start_early(args)) {
      WAVEMM_UNROLL_BY(1)
      for (u32 turn = 0; turn < stages; ++turn) {
        a.prefetch_step(turn);
        b.prefetch_step(turn);
      }
    }
    if (job.first_step == 0) small::Writer<Config>::prefetch_c(args, region);
    const bool both_ragged = region.matrices < kMatrices || last_depth % Worker::kDepth != 0;
    const bool a_ragged = both_ragged || region.rows < kTileM;
    const bool b_ragged = both_ragged || region.cols < kTileN;
    if (a_ragged) LoaderA::clear(stages);
    if (b_ragged) LoaderB::clear(stages);
    if (a_ragged || b_ragged) wave::synchronize_workgroup();
    await_previous_kernel();

    const auto start = [&](u32 turn) {
      if (turn < job.steps) {
        a.start(turn, turn % kStages);
        b.start(turn, turn % kStages);
      }
      if constexpr (WAVEMM_SM != 0) tiled::DirectCopy::end_group();
    };
    WAVEMM_UNROLL_BY(1)
    for (u32 turn = 0; turn + 1 < kStages; ++turn) start(turn);
    WAVEMM_UNROLL_BY(1)
    for (u32 turn = 0; turn < job.steps; ++turn) {
      if constexpr (kStages == 1) {
        if (turn > 0) wave::synchronize_workgroup();
        start(turn);
      }
      a.finish(turn, turn % kStages);
      b.finish(turn, turn % kStages);
      if constexpr (WAVEMM_SM != 0) tiled::DirectCopy::await<kStages == 1 ? 0 : kStages - 2>();
      wave::synchronize_workgroup();
      if constexpr (kStages > 1) start(turn + kStages - 1);
      worker.add(region, turn % kStages, turn == 0 ? last_depth : kTileK);
    }
  }
};

}  // namespace wavemm::kernels
