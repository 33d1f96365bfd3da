// 16-bit activations by integer weights on sm_90a. One thread loads both through the copy engine,
// and each warpgroup turns 64 lines of weights into numbers in its registers and multiplies them.
#pragma once

#include "kernels/hopper/feed.cuh"
#include "kernels/mixed/consumer.cuh"

namespace wavemm::kernels {

template <class Config>
class Mixed {
  static constexpr MixedShape kShape{Config::kTileM, Config::kTileN, Config::kTileK};
  static constexpr u32 kWarps = kShape.warps();
  using Stages = hopper::Ring<Config::kStages, kShape.stage_bytes()>;

 public:
  using Arguments = MixedArguments;
  static constexpr int kThreads = kShape.threads();

  WAVEMM_DEVICE static void run(const Arguments& args) {
    const u32 warp = ptx::warp_index();
    Stages ring(ptx::shared_base());
    if (warp == 0 && ptx::elected()) {
      ring.init(kWarps);
      ptx::prefetch_map(args.a_maps.full);
    } else if (warp == kWarps && ptx::elected()) {
      warm_cache(args);
    }
    ptx::sync_warp();
    ptx::sync_cluster();
    await_previous_kernel();

    if (warp < kWarps) {
      if constexpr (kShape.moves_registers()) ptx::claim_registers<112>();
      mixed::Consumer<Config, Stages> consumer(args, ring, warp);
      mixed::for_each_work<Config>(args, [&](const mixed::Work& work) { consumer.take(work); });
    } else {
      if constexpr (kShape.moves_registers()) ptx::give_up_registers<32>();
      if (warp == kWarps && ptx::elected())
        mixed::for_each_work<Config>(args,
                                     [&](const mixed::Work& work) { load(args, work, ring); });
    }
  }

 private:
  static constexpr u32 kRowBytes = HopperShape::kRowBytes;
  static constexpr bool kGrouped = Config::kGrouping != Grouping::none;

  WAVEMM_DEVICE static auto weights_of(const Arguments& args, const mixed::Work& work) {
    return hopper::Feed<true, Config::kTileN, 1>(args.b_maps, 0, work.batch & args.b_batch_mask,
                                                 work.col, args.output.n);
  }

  /// See hopper::Producer::warm_cache().
  WAVEMM_DEVICE static void warm_cache(const Arguments& args) {
    if constexpr (!kGrouped) {
      const mixed::Work work = mixed::work_at<Config>(args, blockIdx.z);
      for (u32 step = 0; step < smaller(work.steps, 2U); ++step)
        weights_of(args, work).prefetch((work.first_step + step) * kRowBytes);
    }
  }

  WAVEMM_DEVICE static void load(const Arguments& args, const mixed::Work& work, Stages& ring) {
    constexpr u32 kParts = Config::kTileK / HopperShape::kStep;
    const auto weights = weights_of(args, work);
    // A group's tile starts at any row, so no map suits its last box.
    const hopper::Feed<true, Config::kTileM, 1> activations(
        args.a_maps, 0, work.batch & args.a_batch_mask, work.row,
        kGrouped ? work.row + Config::kTileM : work.end_row);
#pragma unroll 1
    for (u32 step = work.first_step; step < work.first_step + work.steps; ++step, ring.advance()) {
      ring.await_empty();
      ptx::arrive_expecting(ring.full_barrier(), weights.bytes() + kParts * activations.bytes());
      weights.load(ring.stage(), ring.full_barrier(), step * kRowBytes);
#pragma unroll
      for (u32 part = 0; part < kParts; ++part) {
        activations.load(ring.stage() + (Config::kTileN + part * Config::kTileM) * kRowBytes,
                         ring.full_barrier(), (step * kParts + part) * HopperShape::kStep);
      }
    }
  }
};

}  // namespace wavemm::kernels
