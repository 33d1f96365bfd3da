// From sm_90, a kernel starts while the one before it on the stream is still finishing.
#pragma once

#include "wavemm/wave/lanes.hpp"

namespace wavemm::kernels {

/// Lets the next kernel get as far as its await_previous_kernel(), once a thread of each block has
/// called this. That still waits for this kernel's end.
WAVEMM_DEVICE void let_next_kernel_start() {
#if WAVEMM_SM >= 90 && !WAVEMM_SIMULATED
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Every thread must call this before it touches global memory.
WAVEMM_DEVICE void await_previous_kernel(bool lets_next_start = true) {
#if WAVEMM_SM >= 90 && !WAVEMM_SIMULATED
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  if (lets_next_start) let_next_kernel_start();
}

/// Asks for the memory around a byte to be in L2. What L2 holds is never stale, so this need not
/// await the previous kernel.
WAVEMM_DEVICE void prefetch([[maybe_unused]] const void* address) {
#if WAVEMM_SM && !WAVEMM_SIMULATED
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

}  // namespace wavemm::kernels
