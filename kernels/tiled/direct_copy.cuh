// NVIDIA's copies from global to shared memory, which pass through no register.
#pragma once

#include "kernels/common.hpp"
#include "wavemm/wave/target.hpp"

namespace wavemm::kernels::tiled {

struct DirectCopy {
#if WAVEMM_SM && WAVEMM_SIMULATED
  /// Copies 16 bytes if they exist, and else writes zeros.
  static void start(void* target, const void* source, bool exists) {
    sim::cp_async(target, source, exists ? 16 : 0);
  }
  static void end_group() { sim::cp_async_commit(); }
  /// Waits for all of this thread's groups but the latest kPending.
  template <int kPending>
  static void await() {
    sim::cp_async_wait(kPending);
  }
#elif WAVEMM_SM
  WAVEMM_DEVICE static void start(void* target, const void* source, bool exists) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(
                     static_cast<u32>(__cvta_generic_to_shared(target))),
                 "l"(source), "r"(exists ? 16 : 0)
                 : "memory");
  }
  WAVEMM_DEVICE static void end_group() { asm volatile("cp.async.commit_group;" ::: "memory"); }
  template <int kPending>
  WAVEMM_DEVICE static void await() {
    asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
  }
#else
  // Named only in code that other GPUs discard.
  WAVEMM_DEVICE static void start(void* target, const void* source, bool exists);
  WAVEMM_DEVICE static void end_group();
  template <int kPending>
  WAVEMM_DEVICE static void await();
#endif
};

}  // namespace wavemm::kernels::tiled
