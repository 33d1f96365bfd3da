// The ring of stages in shared memory through which the producer feeds the consumers.
#pragma once

#include "kernels/hopper/ptx.cuh"

namespace wavemm::kernels::hopper {

/// One thread's position in the ring. A stage is full when its bytes have landed, and empty when
/// every consumer warp in the cluster has released it, since one load may fill it in all blocks.
template <u32 kStageBytes>
class Ring {
 public:
  WAVEMM_DEVICE Ring(u32 first_stage, u32 barriers, u32 stages)
      : first_stage_(first_stage), barriers_(barriers), stages_(stages) {}

  WAVEMM_DEVICE void init(u32 releasing_warps) const {
    if (threadIdx.x < stages_) {
      ptx::init_barrier(barriers_ + threadIdx.x * 8, 1);
      ptx::init_barrier(barriers_ + threadIdx.x * 8 + kEmptyOffset, releasing_warps);
    }
    ptx::publish_barriers();
  }

  [[nodiscard]] WAVEMM_DEVICE u32 stages() const { return stages_; }
  [[nodiscard]] WAVEMM_DEVICE u32 stage() const { return first_stage_ + index_ * kStageBytes; }
  [[nodiscard]] WAVEMM_DEVICE u32 full_barrier() const { return barriers_ + index_ * 8; }
  [[nodiscard]] WAVEMM_DEVICE u32 empty_barrier() const { return full_barrier() + kEmptyOffset; }

  WAVEMM_DEVICE void await_full() const { ptx::wait(full_barrier(), lap_); }
  WAVEMM_DEVICE void await_empty() const { ptx::wait(empty_barrier(), lap_ ^ 1); }

  WAVEMM_DEVICE void advance() {
    if (++index_ == stages_) {
      index_ = 0;
      lap_ ^= 1;
    }
  }

 private:
  static constexpr u32 kEmptyOffset = HopperShape::kBarrierBytes / 2;

  u32 first_stage_, barriers_, stages_;
  u32 index_ = 0, lap_ = 0;
};

}  // namespace wavemm::kernels::hopper
