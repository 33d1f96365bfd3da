#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses): a class.
#ifdef __HIP__
#define WAVEMM_KERNEL(Kernel, blocks) \
  __attribute__((global, amdgpu_flat_work_group_size(Kernel::kThreads, Kernel::kThreads))) void
#define WAVEMM_ARGUMENT
#else
#define WAVEMM_KERNEL(Kernel, blocks) __global__ void __launch_bounds__(Kernel::kThreads, blocks)
#define WAVEMM_ARGUMENT __grid_constant__
#endif

/// Defines the entry point of a kernel class, given its Config and the blocks that share a unit.
#define WAVEMM_ENTRY(name, Kernel, blocks)                      \
  extern "C" WAVEMM_KERNEL(Kernel, blocks)                      \
      name(const WAVEMM_ARGUMENT Kernel::Arguments arguments) { \
    Kernel::run(arguments);                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)
