// The one thread of a block that fills the ring.
#pragma once

#include "kernels/hopper/block.cuh"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels::hopper {

/// A block's share of the loads of A or B. Each of the blocks that need a tile loads a part of it
/// for all, which divides the traffic from L2 by their number.
template <bool kDenseK>
class Feed {
 public:
  WAVEMM_DEVICE Feed(const TensorMap& map, const HopperFeed& feed, u32 peer, u32 peers_mask, u64 policy)
      : map_(map), feed_(feed), first_row_(peer * feed.share_rows), peers_mask_(peers_mask), policy_(policy) {}

  WAVEMM_DEVICE void load(u32 tile, u32 barrier, u32 batch, u32 line, u32 k) const {
    for_each_box(batch, line, k, [&](u32 row, ptx::Corner corner) {
      const u32 target = tile + row * HopperShape::kRowBytes;
      if ((peers_mask_ & (peers_mask_ - 1)) != 0) {
        ptx::multicast_box(target, map_, corner, barrier, static_cast<u16>(peers_mask_), policy_);
      } else {
        ptx::load_box(target, map_, corner, barrier, policy_);
      }
    });
  }

  WAVEMM_DEVICE void prefetch(u32 batch, u32 line, u32 k) const {
    for_each_box(batch, line, k, [&](u32, ptx::Corner corner) { ptx::prefetch_box(map_, corner); });
  }

 private:
  /// See wgmma::Tile for what the rows hold.
  template <class Visit>
  WAVEMM_DEVICE void for_each_box(u32 batch, u32 line, u32 k, Visit visit) const {
    batch &= feed_.batch_mask;
    if constexpr (kDenseK) {
      visit(first_row_, {k, line + first_row_, batch});
    } else {
      u32 row = first_row_;
#pragma unroll 1
      do {
        const u32 k_row = row % HopperShape::kStep;
        visit(row, {line + row - k_row, k + k_row, batch});
        row += feed_.box_rows;
      } while (row < first_row_ + feed_.share_rows);
    }
  }

  const TensorMap& map_;
  const HopperFeed& feed_;
  u32 first_row_, peers_mask_;
  u64 policy_;
};

template <class Config>
class Producer : Block<Config> {
  using B = Block<Config>;

 public:
  WAVEMM_DEVICE Producer(const HopperArguments& args, typename B::Stages ring)
      : args_(args),
        ring_(ring),
        a_(args.a_map, args.a, B::rank_n(), blocks_along_n() << B::rank_m(), args.a_policy),
        b_(args.b_map, args.b, B::rank_m(), blocks_along_m() << (B::rank() - B::rank_m()), args.b_policy) {}

  WAVEMM_DEVICE void run() {
    const Schedule& schedule = args_.schedule;
    u32 index = B::first_job();
    Job job = schedule.job(index);
    Origin origin = B::origin(schedule, job);
    if (!(args_.x & 1)) warm_cache(job, origin);
    await_previous_kernel();

    bool backward = false;
    while (true) {
      load_inputs(job, origin, backward);
      if (args_.output.c.data != nullptr && !job.partial) load_c(origin);
      index += B::job_stride();
      if (index >= schedule.jobs) break;
      job = schedule.job(index);
      origin = B::origin(schedule, job);
      if (args_.x & 2) backward = !backward;
    }
    // The block must outlive its peers' last arrivals at its barriers.
    if (schedule.cluster_size() > 1) {
      for (u32 stage = 0; stage < ring_.stages(); ++stage, ring_.advance()) ring_.await_empty();
    }
  }

 private:
  WAVEMM_DEVICE static u32 blocks_along_m() { return (1U << gridDim.x) - 1; }
  WAVEMM_DEVICE static u32 blocks_along_n() {
    u32 mask = 0;
    for (u32 n = 0; n < gridDim.y; ++n) mask |= 1U << (n * gridDim.x);
    return mask;
  }

  /// Safe while the previous kernel still writes, because those writes pass through L2 too.
  WAVEMM_DEVICE void warm_cache(const Job& job, Origin origin) const {
    const u32 steps = smaller(job.steps, (args_.x & 4) ? 2 : (args_.x & 8) ? 16 : ring_.stages());
    for (u32 step = 0; step < steps; ++step) {
      const u32 k = (job.first_step + step) * HopperShape::kStep;
      a_.prefetch(origin.batch, origin.row, k);
      b_.prefetch(origin.batch, origin.col, k);
    }
  }

  WAVEMM_DEVICE void load_inputs(const Job& job, Origin origin, bool backward) {
#pragma unroll 1
    for (u32 step = 0; step < job.steps; ++step, ring_.advance()) {
      const u32 k = (job.first_step + (backward ? job.steps - 1 - step : step)) * HopperShape::kStep;
      ring_.await_empty();
      ptx::arrive_expecting(ring_.full_barrier(), B::kStageBytes);
      a_.load(ring_.stage(), ring_.full_barrier(), origin.batch, origin.row, k);
      b_.load(ring_.stage() + B::kBytesOfA, ring_.full_barrier(), origin.batch, origin.col, k);
    }
  }

  WAVEMM_DEVICE void load_c(Origin origin) {
#pragma unroll 1
    for (int first = 0; first < B::kStrips; first += B::kStripsPerStage, ring_.advance()) {
      const int strips = smaller(B::kStripsPerStage, B::kStrips - first);
      ring_.await_empty();
      ptx::arrive_expecting(ring_.full_barrier(), strips * B::kBytesOfA);
#pragma unroll 1
      for (int strip = 0; strip < strips; ++strip) {
        const u32 col = origin.col + (first + strip) * B::kStripCols;
        ptx::load_box(ring_.stage() + strip * B::kBytesOfA, args_.c_map,
                      {col, origin.row, origin.batch & args_.c_batch_mask}, ring_.full_barrier(), 0x1000000000000000);
      }
    }
  }

  const HopperArguments& args_;
  typename B::Stages ring_;
  Feed<Config::kDenseKA> a_;
  Feed<Config::kDenseKB> b_;
};

}  // namespace wavemm::kernels::hopper
