// The warpgroups that multiply and store.
#pragma once

#include "kernels/epilogue.cuh"
#include "kernels/hopper/fused.cuh"
#include "kernels/hopper/wgmma.cuh"
#include "kernels/hopper/writer.cuh"
#include "kernels/split.cuh"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels::hopper {

/// A finished tile is only rounded. It waits in spare registers and leaves a chunk at a time during
/// the next tile's first steps, so the matrix units hardly pause between tiles.
template <class Config, int kRegisters>
class Consumer {
  using B = Block<Config>;
  using Element = typename B::Element;
  using Sum = sum_t<typename Config::Input>;
  using Finisher = Epilogue<typename Config::Result, Sum>;
  using Value = typename Finisher::Value;

 public:
  /// `warp` counts the block's consumer warps.
  WAVEMM_DEVICE Consumer(const HopperArguments& args, typename B::Stages ring, u32 buffers,
                         u32 warp)
      : args_(args),
        ring_(ring),
        writer_(args, buffers + warp * B::kBuffers * HopperShape::kChunkBytes),
        group_row_(warp / 4 * wgmma::kRows),
        warp_row_(warp * HopperShape::kChunkRows),
        releases_(threadIdx.x % 32 < args.schedule.cluster_size()),
        to_peer_(ptx::in_block(buffers, releases_ ? threadIdx.x % 32 : 0) - buffers) {}

  WAVEMM_DEVICE void run() {
    if constexpr (B::kGrouped) {
      take_groups();
    } else {
      take_jobs();
    }
    store_all_held();
    writer_.finish();
  }

 private:
  static constexpr bool kFused = Config::kSteps != 0;
  static constexpr int kSums = B::kTileN / 2;  ///< In each lane.
  static constexpr int kSumsPerChunk = Writer<Config>::kSumsPerChunk;
  static constexpr int kChunks = B::kStrips;
  /// For addresses and counters. The tests fail on a spill, should it prove too few.
  static constexpr int kWorkingRegisters = B::kConsumers == 3 ? 32 : sizeof(Element) == 2 ? 40 : 48;
  /// A step's sums, for all of the tile's columns or for half of them at a time.
  static constexpr int kStepSums = !Config::kPromotes ? 0 : kSums > 96 ? kSums / 2 : kSums;
  static constexpr int kFusedRegisters =
      (B::kGrouped ? 8 : 0) + (Config::kScalesBlocks || Config::kSteps >= Steps::kBefore ? 16 : 0);
  static constexpr int kSpare =
      kRegisters - kWorkingRegisters - kSums - kStepSums - kFusedRegisters;
  static constexpr int kHeld = kSpare < 0 ? 0 : smaller(kChunks, kSpare / Chunk::kWords);
  static constexpr int kFirstHeld = kChunks - kHeld;
  // Steps by which one warpgroup ends ahead of the other: more where stores must hide behind them.
  static constexpr int kStagger = smaller(kFused ? 4 : 2, Config::kStages - 1);
  static constexpr int kLastStagger = smaller(4, Config::kStages - 1);

  WAVEMM_DEVICE void take_jobs() {
    const Schedule& schedule = args_.schedule;
    const Finisher epilogue(args_.output);
    u32 index = B::first_job();
    Job job = schedule.job(index);
    await_previous_kernel(false);
#pragma unroll 1
    do {
      const bool last = index + B::job_stride() >= schedule.jobs;
      u32 last_stage = 0;
      if constexpr (Config::kPromotes) {
        multiply_and_promote(B::origin(schedule, job), job.first_step, job.steps);
      } else {
        last_stage = start_multiplying(job.steps, last ? kLastStagger : kStagger);
      }
      // This work is free while the last step runs.
      const Origin origin = B::origin(schedule, job);
      const Job next = schedule.job(index + B::job_stride());
      const Margins<Config> margins = load_margins(origin);
      if constexpr (!Config::kPromotes) await_sums(last_stage);
      if (job.partial) {
        store_partial(schedule.partial_tile(index, B::rank()), origin);
      } else {
        finish(epilogue, origin, margins, last);
      }
      job = next;
      index += B::job_stride();
    } while (index < schedule.jobs);
  }

  WAVEMM_DEVICE void take_groups() {
    const Finisher epilogue(args_.output);
    await_previous_kernel(false);
    GroupWalk<Config::kGrouping> walk(args_.output.groups);
    u32 index = B::first_job();
#pragma unroll 1
    for (bool more = walk.reach(index); more;) {
      const GroupJob job = walk.job(index);
      u32 last_stage = 0;
      if constexpr (Config::kPromotes) {
        multiply_and_promote(B::origin(job), 0, B::steps(job));
      } else {
        last_stage = start_multiplying(B::steps(job), kStagger, job.depth);
      }
      const Margins<Config> margins = load_margins(B::origin(job));
      more = walk.reach(index += B::job_stride());
      if constexpr (!Config::kPromotes) await_sums(last_stage);
      finish(epilogue, B::origin(job), margins, false);
    }
  }

  [[nodiscard]] WAVEMM_DEVICE LaneRows rows_in(Origin origin) const {
    return {origin.row + warp_row_, B::end_row(args_.output, origin)};
  }

  WAVEMM_DEVICE Margins<Config> load_margins(Origin origin) {
    if constexpr (kFused) {
      // The compiler cannot tell that nothing is held now, and would keep the registers.
#pragma unroll
      for (Chunk& chunk : held_) chunk = {};
    }
    return {args_.output, origin, rows_in(origin)};
  }

  /// Groups along k: the copy engine has filled the stage's rows from `depth` on with the next's.
  WAVEMM_DEVICE void clear_stage_from(u32 depth) const {
    constexpr u32 kThreads = 128 * B::kConsumers, kPieces = B::kStageBytes / 16;
#pragma unroll 1
    for (u32 first = 0; first < kPieces; first += kThreads) {
      const u32 piece = first + threadIdx.x - 128;
      ptx::store_zeros_if(piece < kPieces && piece / 8 % HopperShape::kStep >= depth,
                          ring_.stage() + 16 * piece);
    }
    ptx::fence_for_copy_engine();
    ptx::gather<kThreads>();
  }

  /// Returns with the last step in flight, and the barrier that will release its stage.
  WAVEMM_DEVICE u32 start_multiplying(u32 steps, u32 stagger, u32 depth = 0) {
    constexpr bool kClears = Config::kGrouping == Grouping::along_k;
    u32 previous_stage = 0;
    u32 step = 0;
    // The last warpgroup lets the first finish early, so each rounds while the other multiplies.
    // In a job no longer than the ring, the first could get a whole job ahead, so neither waits.
    const bool staggers = B::kConsumers > 1 && !kClears && steps > Config::kStages;
    const u32 yield_at = staggers && group_row_ == B::kTileM - wgmma::kRows ? steps - stagger : ~0U;
#pragma unroll 1
    do {
      if (step == yield_at) ptx::meet<256>();
      ring_.await_full();
      if constexpr (kClears) {
        if (depth < (step + 1) * HopperShape::kStep)
          clear_stage_from(depth - step * HopperShape::kStep);
      }
      wgmma::begin();
      issue_stage(sums_, ring_.stage(), ring_.stage(), step > 0);
      wgmma::commit();
      wgmma::wait<1>();
      release(previous_stage, step > 0);
      previous_stage = ring_.empty_barrier();
      ring_.advance();
      if (holds_any()) store_next_held();
    } while (++step < steps);
    if (staggers && group_row_ == 0) ptx::pass<256>();
    store_all_held();
    return previous_stage;
  }

  WAVEMM_DEVICE void await_sums(u32 last_stage) {
    wgmma::wait<0>();
    wgmma::pin(sums_);
    release(last_stage, true);
  }

  /// The matrix unit truncates as it adds, and keeps few bits of fp8 products. So it sums only one
  /// step, which is then added in f32 while the other warpgroup multiplies.
  WAVEMM_DEVICE void multiply_and_promote(Origin origin, u32 step, u32 steps) {
    StepScales<Config> scales(args_.output, origin, rows_in(origin));
    constexpr int kTerms = Config::kPlanes == 1 ? 1 : split::kTerms;
#pragma unroll
    for (Sum& sum : sums_) sum = 0;
    if constexpr (Config::kScalesBlocks) scales.load(step);
#pragma unroll 1
    do {
      u32 stages[Config::kPlanes], barriers[Config::kPlanes];
#pragma unroll
      for (int plane = 0; plane < Config::kPlanes; ++plane, ring_.advance()) {
        ring_.await_full();
        stages[plane] = ring_.stage();
        barriers[plane] = ring_.empty_barrier();
      }
#pragma unroll
      for (int first = 0; first < kSums; first += kStepSums) {
        wgmma::begin();
#pragma unroll
        for (int term = 0; term < kTerms; ++term) {
          const u32 a = stages[split::part_in(term, false) % Config::kPlanes];
          const u32 b = stages[split::part_in(term, true) % Config::kPlanes];
          issue_stage(step_sums_, a, b + 2 * first * HopperShape::kRowBytes, term > 0);
        }
        wgmma::commit();
        if (Config::kScalesBlocks && first == 0) {
          scales.advance();
          scales.load(steps > 1 ? ++step : step);
        }
        if (holds_any()) store_next_held();
        wgmma::wait<0>();
        wgmma::pin(step_sums_);
#pragma unroll
        for (const u32 barrier : barriers) release(barrier, first + kStepSums == kSums);
#pragma unroll
        for (int i = 0; i < kStepSums; ++i) {
          sums_[first + i] +=
              Config::kScalesBlocks ? scales.of_sum(first + i) * step_sums_[i] : step_sums_[i];
        }
      }
    } while (--steps > 0);
    store_all_held();
  }

  /// Multiplies the A of one stage by the B of another.
  template <int kCount>
  WAVEMM_DEVICE void issue_stage(Sum (&sums)[kCount], u32 stage_of_a, u32 stage_of_b,
                                 bool accumulate) {
    using TileA = wgmma::Tile<Config::kDenseKA>;
    using TileB = wgmma::Tile<Config::kDenseKB>;
    const u32 a = stage_of_a + group_row_ * HopperShape::kRowBytes;
    const u32 b = stage_of_b + B::kBytesOfA;
#pragma unroll
    for (int i = 0; i < wgmma::kPerStage; ++i) {
      wgmma::multiply<typename Config::Input, typename Config::InputB, Config::kDenseKA,
                      Config::kDenseKB>(sums, TileA::descriptor(a, i), TileB::descriptor(b, i),
                                        accumulate || i > 0);
    }
  }

  /// Lane r tells block r of the cluster.
  WAVEMM_DEVICE void release(u32 empty_barrier, bool condition) const {
    ptx::arrive_in_cluster_if(releases_ && condition, empty_barrier + to_peer_);
  }

  WAVEMM_DEVICE void finish(const Finisher& epilogue, Origin origin, const Margins<Config>& margins,
                            bool last) {
    if (epilogue.scales()) {
#pragma unroll
      for (int i = 0; i < kSums; i += 2) keep(i, epilogue.scaled({sums_[i], sums_[i + 1]}));
    }
    held_origin_ = origin;
    const auto add_any_c = [&] {
      if (!B::kGates && epilogue.reads_c()) add_c(epilogue);
    };
    if constexpr (kFused) {
      const auto store_before = [&] {
#pragma unroll
        for (int chunk = 0; chunk < kChunks; ++chunk) store_now<false, true>(chunk);
      };
      FusedTile<Config, Sum, decltype(add_any_c), decltype(store_before)> tile{
          margins, args_.output, sums_, origin, rows_in(origin), add_any_c, store_before};
      take_steps<f32>({Config::kSteps}, args_.output.fusion, tile);
    } else {
      add_any_c();
    }

    if (last && writer_.mapped(origin.col + B::kOutputCols - B::kStripCols)) {
      // Nothing will hide these stores, so they take the shortest code.
#pragma unroll
      for (int chunk = 0; chunk < kChunks; ++chunk) store_now<true>(chunk);
      return;
    }
#pragma unroll
    for (int chunk = 0; chunk < kFirstHeld; ++chunk) store_now<false>(chunk);
#pragma unroll
    for (int i = 0; i < kHeld; ++i) held_[i] = rounded(kFirstHeld + i);
    next_chunk_ = kFirstHeld;
  }

  /// The epilogue's values take the sums' registers.
  WAVEMM_DEVICE void keep(int i, Pair<Value> values) {
    sums_[i] = bit_cast<Sum>(values.first);
    sums_[i + 1] = bit_cast<Sum>(values.second);
  }

  [[nodiscard]] WAVEMM_DEVICE Chunk rounded(int chunk) const {
    return Writer<Config>::rounded(&sums_[B::col_of_strip(chunk) / 2]);
  }

  template <bool kSurelyMapped, bool kBefore = false>
  WAVEMM_DEVICE void store_now(int chunk) {
    const Chunk bits = rounded(chunk);
    writer_.reserve();
    writer_.fill(bits);
    writer_.template send<kSurelyMapped, kBefore>(place_of(chunk));
  }

  WAVEMM_DEVICE void add_c(const Finisher& epilogue) {
#pragma unroll
    for (int strip = 0; strip < B::kStrips; ++strip) {
      const int in_stage = strip % B::kStripsPerStage;
      if (in_stage == 0) ring_.await_full();
      const u32 rows = ring_.stage() + in_stage * B::kBytesOfA + warp_row_ * HopperShape::kRowBytes;
#pragma unroll
      for (int pair = 0; pair < kSumsPerChunk / 2; ++pair) {
        const int i = B::col_of_strip(strip) / 2 + 2 * pair;
        if (i < strip * kSumsPerChunk) continue;
        const auto c = *ptx::shared_pointer<Pair<Element>>(rows + pair_offset<Element>(pair));
        keep(i, epilogue.plus_c({bit_cast<Value>(sums_[i]), bit_cast<Value>(sums_[i + 1])}, c));
      }
      if (in_stage == B::kStripsPerStage - 1 || strip == B::kStrips - 1) {
        ptx::fence_for_copy_engine();
        ptx::sync_warp();
        release(ring_.empty_barrier(), true);
        ring_.advance();
      }
    }
  }

  [[nodiscard]] WAVEMM_DEVICE bool holds_any() const { return kHeld > 0 && next_chunk_ < kChunks; }

  [[nodiscard]] WAVEMM_DEVICE Origin place_of(u32 chunk) const {
    return {held_origin_.batch, held_origin_.row + warp_row_,
            held_origin_.col + B::col_of_strip(chunk), held_origin_.end_row};
  }

  WAVEMM_DEVICE void store_next_held() {
    writer_.reserve();
    // Registers cannot be indexed at run time.
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      if (next_chunk_ == kFirstHeld + i) writer_.fill(held_[i]);
    }
    writer_.send(place_of(next_chunk_++));
  }

  WAVEMM_DEVICE void store_all_held() {
#pragma unroll 1
    while (holds_any()) store_next_held();
  }

  WAVEMM_DEVICE void store_partial(u64 tile, Origin origin) const {
    const u32 lane = threadIdx.x % 32;
    const u32 first_row = warp_row_ + lane / 4;
    Sum* first = static_cast<Sum*>(args_.output.partials) +
                 (tile * B::kTileM + first_row) * B::kTileN + lane % 4 * 2;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = half * 8;
      // The same for all lanes, for the reason given at ptx::store_box().
      if (origin.row + warp_row_ + row >= args_.output.m) continue;
#pragma unroll
      for (int col = 0; col < B::kTileN; col += 8) {
        const Sum* sums = &sums_[col / 2 + half * 2];
        *reinterpret_cast<Pair<Sum>*>(first + row * B::kTileN + col) = {sums[0], sums[1]};
      }
    }
  }

  const HopperArguments& args_;
  typename B::Stages ring_;
  Writer<Config> writer_;
  u32 group_row_, warp_row_;
  bool releases_;
  u32 to_peer_;  ///< From an address in this block to the same in the lane's block.
  Sum sums_[kSums] = {};
  Sum step_sums_[kStepSums > 0 ? kStepSums : 1] = {};
  Chunk held_[kHeld > 0 ? kHeld : 1] = {};
  Origin held_origin_ = {};
  u32 next_chunk_ = kChunks;
};

}  // namespace wavemm::kernels::hopper
