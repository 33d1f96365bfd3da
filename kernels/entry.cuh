#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses): a class.
#ifdef __HIP__
#define WAVEMM_KERNEL(Kernel) \
  __attribute__((global, amdgpu_flat_work_group_size(Kernel::kThreads, Kernel::kThreads))) void
#define WAVEMM_ARGUMENT
#else
#define WAVEMM_KERNEL(Kernel) __global__ void __launch_bounds__(Kernel::kThreads, 1)
#define WAVEMM_ARGUMENT __grid_constant__
#endif

/// Defines the entry point of a kernel class, given its Config.
#define WAVEMM_ENTRY(name, Kernel)                                                           \
  extern "C" WAVEMM_KERNEL(Kernel) name(const WAVEMM_ARGUMENT Kernel::Arguments arguments) { \
    Kernel::run(arguments);                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
