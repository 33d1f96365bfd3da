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

#ifdef __AMDGCN__
// Clang copies a parameter to scratch memory, and drops the copy only if it has few uses.
#define WAVEMM_IN_PLACE(Type, parameter) \
  ((void)parameter, *(const Type*)__builtin_amdgcn_kernarg_segment_ptr())
#else
#define WAVEMM_IN_PLACE(Type, parameter) parameter
#endif

/// Defines the entry point of a kernel class, given its Config and the blocks that share a unit.
#define WAVEMM_ENTRY(name, Kernel, blocks)                      \
  extern "C" WAVEMM_KERNEL(Kernel, blocks)                      \
      name(const WAVEMM_ARGUMENT Kernel::Arguments arguments) { \
    Kernel::run(WAVEMM_IN_PLACE(Kernel::Arguments, arguments)); \
  }
// NOLINTEND(bugprone-macro-parentheses)
