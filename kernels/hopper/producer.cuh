// The one thread of a block that fills the ring.
#pragma once

#include "kernels/hopper/block.cuh"
#include "kernels/hopper/feed.cuh"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels::hopper {

template <class Config>
class Producer {
  using B = Block<Config>;

 public:
  WAVEMM_DEVICE Producer(const HopperArguments& args, typename B::Stages ring)
      : args_(args), ring_(ring) {}

  WAVEMM_DEVICE void take_job(u32 index) {
    job_ = args_.schedule.job(index);
    origin_ = B::origin(args_.schedule, job_);
  }

  /// Brings the job's first steps to L2, each by another of the blocks that will read it. This is
  /// safe while the previous kernel still writes, because its writes pass through L2 too.
  WAVEMM_DEVICE void warm_cache() const {
    const Patch patch = args_.schedule.patch(job_.patch);
    const u32 stages = smaller(args_.warmup.stages, job_.steps * Config::kPlanes);
    const auto fetch = [&](const auto& feed, u32 reader, u32 spacing) {
#pragma unroll 1
      for (u32 stage = reader % spacing; stage < stages; stage += spacing) {
        feed.prefetch(job_.first_step * B::kStepDepth + stage * B::kStageDepth);
      }
    };
    with_feeds([&](const auto& a, const auto& b) {
      fetch(a, patch.n, args_.warmup.a_spacing);
      fetch(b, patch.m, args_.warmup.b_spacing);
    });
  }

  /// Without groups, starts with the job that was taken.
  WAVEMM_DEVICE void run() {
    await_previous_kernel(args_.warmup.lead_stages == 0);
    if constexpr (B::kGrouped) {
      GroupWalk<Config::kGrouping> walk(args_.output.groups);
      for (u32 index = B::first_job(); walk.reach(index); index += B::job_stride()) {
        const GroupJob job = walk.job(index);
        origin_ = B::origin(job);
        load_job(job.first_k, B::steps(job), false);
      }
    } else {
      for (u32 index = B::first_job(); index < args_.schedule.jobs; take_job(index)) {
        index += B::job_stride();
        load_job(job_.first_step * B::kStepDepth, job_.steps, index >= args_.schedule.jobs);
      }
    }
    // The block must outlive its peers' last arrivals at its barriers.
    if (args_.schedule.cluster_size() > 1) {
#pragma unroll 1
      for (int stage = 0; stage < Config::kStages; ++stage, ring_.advance()) ring_.await_empty();
    }
  }

 private:
  WAVEMM_DEVICE void load_job(u32 first_k, u32 steps, bool last) {
    with_feeds([&](const auto& a, const auto& b) { load_inputs(a, b, first_k, steps, last); });
    if (args_.output.c.data != nullptr && !job_.partial) load_c();
  }

  /// One thread issues slowly, so each shape of cluster gets code of its own.
  template <class Body>
  WAVEMM_DEVICE void with_feeds(Body body) const {
    if (gridDim.x > 1) {
      body(feed_of_a<1>(), feed_of_b<2>());
    } else if (gridDim.y > 1) {
      body(feed_of_a<2>(), feed_of_b<1>());
    } else {
      body(feed_of_a<1>(), feed_of_b<1>());
    }
  }

  template <int kPeers>
  [[nodiscard]] WAVEMM_DEVICE Feed<Config::kDenseKA, B::kTileM, kPeers> feed_of_a() const {
    // A group's tile starts at any row, so no map suits its last box.
    return {args_.a_maps, B::rank_n(), origin_.batch & args_.a_batch_mask, origin_.row,
            B::kGroupsRows ? origin_.row + B::kTileM : args_.output.m};
  }

  template <int kPeers>
  [[nodiscard]] WAVEMM_DEVICE auto feed_of_b() const {
    using Part = Feed<Config::kDenseKB, B::kOutputCols, kPeers>;
    const u32 batch = origin_.batch & args_.b_batch_mask;
    if constexpr (B::kGates) {
      const auto from = [&](u32 col) {
        return Part(args_.b_maps, B::rank_m(), batch, col, col + B::kOutputCols);
      };
      return GatedFeed<Part, B::kTileN>{from(origin_.col),
                                        from(origin_.col + args_.output.fusion.up_offset)};
    } else {
      return Part(args_.b_maps, B::rank_m(), batch, origin_.col, args_.output.n);
    }
  }

  template <class FeedA, class FeedB>
  WAVEMM_DEVICE void load_inputs(const FeedA& a, const FeedB& b, u32 k, u32 steps, bool last_job) {
    const u32 bytes = a.bytes() + b.bytes();
    const u32 end = k + steps * B::kStepDepth;
    const u32 lead = smaller(args_.warmup.lead_stages * B::kStageDepth, end - k);
    const u32 next_starts_at = last_job ? end - lead : end;
#pragma unroll 1
    do {
      if (k == next_starts_at) let_next_kernel_start();
      ring_.await_empty();
      ptx::arrive_expecting(ring_.full_barrier(), bytes);
      a.load(ring_.stage(), ring_.full_barrier(), k);
      b.load(ring_.stage() + B::kBytesOfA, ring_.full_barrier(), k);
      ring_.advance();
      k += B::kStageDepth;
    } while (k < end);
  }

  WAVEMM_DEVICE void load_c() {
#pragma unroll 1
    for (int first = 0; first < B::kStrips; first += B::kStripsPerStage, ring_.advance()) {
      const int strips = smaller(B::kStripsPerStage, B::kStrips - first);
      ring_.await_empty();
      ptx::arrive_expecting(ring_.full_barrier(), strips * B::kBytesOfA);
#pragma unroll 1
      for (int strip = 0; strip < strips; ++strip) {
        const u32 col = origin_.col + B::col_of_strip(first + strip);
        ptx::load_box(ring_.stage() + strip * B::kBytesOfA, args_.c_map,
                      {col, origin_.row, origin_.batch & args_.c_batch_mask}, ring_.full_barrier());
      }
    }
  }

  const HopperArguments& args_;
  typename B::Stages ring_;
  Job job_ = {};
  Origin origin_ = {};
};

}  // namespace wavemm::kernels::hopper
