// The kernel for sm_90a. A block stays on its multiprocessor and takes every n-th job. One
// thread loads through the copy engine, and one to three warpgroups multiply and store.
#pragma once

#include "kernels/hopper/consumer.cuh"
#include "kernels/hopper/producer.cuh"

namespace wavemm::kernels {

template <class Config>
class Hopper {
  using B = hopper::Block<Config>;

 public:
  using Arguments = HopperArguments;
  static constexpr int kThreads = HopperShape{B::kTileM, B::kTileN}.threads();

  WAVEMM_DEVICE static void run(const Arguments& args) {
    const u32 warp = ptx::warp_index();
    const typename B::Stages ring(ptx::shared_base() + kBufferBytes);
    // Starting is a chain of cache misses, so three warps each take a part of it.
    hopper::Producer<Config> producer(args, ring);
    if (warp == 0 && !B::kGrouped) {
      producer.take_job(B::first_job());
      if (ptx::elected()) producer.warm_cache();
    } else if (warp == 1 && ptx::elected()) {
      ring.init(kConsumerWarps * gridDim.x * gridDim.y);
    } else if (warp == 2 && ptx::elected()) {
      ptx::prefetch_map(args.a_maps.full);
      ptx::prefetch_map(args.b_maps.full);
      if (args.mapped_cols > 0) ptx::prefetch_map(args.d_map);
    }
    ptx::sync_warp();
    ptx::sync_cluster();

    if (warp < 4) {
      if constexpr (kMovesRegisters) ptx::give_up_registers<kProducerRegisters>();
      if (warp == 0 && ptx::elected()) producer.run();
    } else {
      if constexpr (kMovesRegisters) ptx::claim_registers<kConsumerRegisters>();
      hopper::Consumer<Config, kConsumerRegisters>(args, ring, ptx::shared_base(), warp - 4).run();
    }
  }

 private:
  static constexpr int kConsumerWarps = 4 * B::kConsumers;
  static constexpr int kBufferBytes = kConsumerWarps * B::kBuffers * HopperShape::kChunkBytes;

  // A lane of each warpgroup shares 512 registers, in multiples of 8 and at most 255 each.
  static constexpr bool kMovesRegisters = B::kConsumers > 1;
  static constexpr int kProducerRegisters = B::kConsumers == 3 ? 32 : B::kGrouped ? 56 : 40;
  static constexpr int kConsumerRegisters = B::kConsumers == 3 ? 160 : B::kGrouped ? 224 : 232;
};

}  // namespace wavemm::kernels
