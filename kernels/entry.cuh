#pragma once

/// Defines the entry point of a kernel class, given its Config.
#define WAVEMM_ENTRY(name, Kernel)                                  \
  extern "C" __global__ void __launch_bounds__(Kernel::kThreads, 1) \
      name(const __grid_constant__ Kernel::Arguments arguments) {   \
    Kernel::run(arguments);                                         \
  }
