// NVIDIA's copies from global to shared memory, which pass through no register.
#pragma once

#include "kernels/tiled/swizzled.cuh"

namespace wavemm::kernels::tiled {

struct DirectCopy {
  /// Writes 16 bytes: those at `source` if they exist, and else zeros.
  WAVEMM_DEVICE static void start_if(bool wanted, BaseAndOffset target, const void* source,
                                     bool exists);
  WAVEMM_DEVICE static void end_group();
  /// The same pointer, which the compiler must now keep rather than work out again.
  WAVEMM_DEVICE static const char* settled(const char* pointer);
  /// Waits for all of this thread's groups but the latest kPending.
  template <int kPending>
  WAVEMM_DEVICE static void await();
};

#if WAVEMM_SM && WAVEMM_SIMULATED

inline void DirectCopy::start_if(bool wanted, BaseAndOffset target, const void* source,
                                 bool exists) {
  if (wanted) sim::cp_async(target.base + target.offset, source, exists ? 16 : 0);
}
inline const char* DirectCopy::settled(const char* pointer) { return pointer; }
inline void DirectCopy::end_group() { sim::cp_async_commit(); }
template <int kPending>
void DirectCopy::await() {
  sim::cp_async_wait(kPending);
}

#elif WAVEMM_SM

WAVEMM_DEVICE void DirectCopy::start_if(bool wanted, BaseAndOffset target, const void* source,
                                        bool exists) {
  // Keeps the offset in the instruction. An address in a register of its own could not be replaced
  // until the copy had read it.
  auto base = static_cast<u32>(__cvta_generic_to_shared(target.base));
  asm("" : "+r"(base));
  asm volatile(
      "{ .reg .pred p, q; setp.ne.u32 p, %3, 0; setp.eq.u32 q, %2, 0;"
      "@p cp.async.cg.shared.global.L2::128B [%0], [%1], 16, q; }" ::"r"(base + target.offset),
      "l"(source), "r"(exists ? 1 : 0), "r"(wanted ? 1 : 0)
      : "memory");
}
WAVEMM_DEVICE const char* DirectCopy::settled(const char* pointer) {
  asm volatile("" : "+l"(pointer));
  return pointer;
}
WAVEMM_DEVICE void DirectCopy::end_group() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int kPending>
WAVEMM_DEVICE void DirectCopy::await() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

#endif

}  // namespace wavemm::kernels::tiled
