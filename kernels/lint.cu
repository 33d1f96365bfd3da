// Instantiates every kernel for clang-tidy, which has none of NVRTC's built-in declarations.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names.
#define __CUDACC__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __grid_constant__ __attribute__((grid_constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#include <__clang_cuda_builtin_vars.h>
__device__ unsigned long __cvta_generic_to_shared(const void* pointer);
__device__ void* __cvta_shared_to_generic(unsigned long address);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#include "kernels/entry.cuh"
#include "kernels/fma.cuh"
#include "kernels/hopper.cuh"
#include "kernels/pack.cuh"
#include "kernels/reduce.cuh"

using namespace wavemm::kernels;

namespace {

struct Narrow {
  using Input = bf16;
  using Result = bf16;
  static constexpr bool kDenseKA = true, kDenseKB = false;
  static constexpr int kTileM = 128, kTileN = 256, kStages = 4;
};

struct Wide : Narrow {
  using Input = f16;
  using Result = f32;
};

}  // namespace

WAVEMM_ENTRY(hopper_narrow, Hopper<Narrow>)
WAVEMM_ENTRY(hopper_wide, Hopper<Wide>)
WAVEMM_ENTRY(fma_narrow, Fma<Narrow>)
WAVEMM_ENTRY(pack, Pack<Narrow>)
WAVEMM_ENTRY(reduce, Reduce<Narrow>)
