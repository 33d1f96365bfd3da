// The ring of stages in shared memory through which the producer feeds the consumers.
#pragma once

#include "kernels/hopper/ptx.cuh"

namespace wavemm::kernels::hopper {

/// One thread's position in the ring. A stage is full when its bytes have landed, and empty when
/// every consumer warp in the cluster has released it, since one load may fill it in all blocks.
template <u32 kStages, u32 kStageBytes>
class Ring {
 public:
  /// The barriers follow the stages.
  WAVEMM_DEVICE explicit Ring(u32 first_stage) : first_stage_(first_stage) {}

  /// For one thread, before the cluster synchronises.
  WAVEMM_DEVICE void init(u32 releasing_warps) const {
#pragma unroll
    for (u32 stage = 0; stage < kStages; ++stage) {
      ptx::init_barrier(full_barrier() + stage * 8, 1);
      ptx::init_barrier(empty_barrier() + stage * 8, releasing_warps);
    }
    ptx::fence_new_barriers();
  }

  [[nodiscard]] WAVEMM_DEVICE u32 stage() const { return first_stage_ + index_ * kStageBytes; }
  [[nodiscard]] WAVEMM_DEVICE u32 full_barrier() const {
    return first_stage_ + kStages * kStageBytes + index_ * 8;
  }
  [[nodiscard]] WAVEMM_DEVICE u32 empty_barrier() const { return full_barrier() + kStages * 8; }

  WAVEMM_DEVICE void await_full() const { ptx::wait(full_barrier(), lap_); }
  WAVEMM_DEVICE void await_empty() const { ptx::wait(empty_barrier(), lap_ ^ 1); }

  WAVEMM_DEVICE void advance() {
    if (++index_ == kStages) {
      index_ = 0;
      lap_ ^= 1;
    }
  }

 private:
  u32 first_stage_;
  u32 index_ = 0, lap_ = 0;
};

}  // namespace wavemm::kernels::hopper
