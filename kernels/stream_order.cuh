// From sm_90, a kernel starts while the one before it on the stream is still finishing.
#pragma once

#include "wavemm/wave/lanes.hpp"

namespace wavemm::kernels {

/// Every thread must call this before it touches global memory. It also lets the next kernel get as
/// far as its own such call, which waits for this kernel's end.
WAVEMM_DEVICE void await_previous_kernel([[maybe_unused]] bool lets_next_start = true) {
#if WAVEMM_SM >= 90 && !WAVEMM_SIMULATED
  asm volatile("griddepcontrol.wait;" ::: "memory");
  if (lets_next_start) asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace wavemm::kernels
