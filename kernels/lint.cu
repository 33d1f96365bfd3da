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
__device__ unsigned __isShared(const void* pointer);
__device__ void __syncwarp();
__device__ int __shfl_sync(unsigned mask, int value, int lane);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#include "kernels/decode.cuh"
#include "kernels/entry.cuh"
#include "kernels/hopper.cuh"
#include "kernels/mixed.cuh"
#include "kernels/pack.cuh"
#include "kernels/reduce.cuh"
#include "kernels/self_check.cuh"
#include "kernels/small.cuh"
#include "kernels/tiled.cuh"

using namespace wavemm::kernels;

namespace {

template <class T, class Out = T, class From = T>
struct Of {
  using Input = T;
  using InputB = T;
  using GivenA = From;
  using GivenB = From;
  using Result = Out;
  using Sum = sum_t<T>;
  static constexpr bool kDenseKA = true, kDenseKB = true, kGathers = false, kPromotes = false;
  static constexpr int kTileM = 128, kTileN = 256, kTileK = 64, kPlanes = 1;
  static constexpr int kWavesM = 2, kWavesN = 4, kStages = 4;
  static constexpr u32 kSteps = 0;
  static constexpr Grouping kGrouping = Grouping::none;
  static constexpr bool kGates = false, kScalesBlocks = false, kZeros = true;
};

struct Narrow : Of<bf16> {
  static constexpr bool kDenseKB = false;
};

using Bytes = Of<i8, u8, i4>;

struct Split : Of<bf16, c32, c32> {
  static constexpr bool kPromotes = true;
  static constexpr int kTileN = 128, kPlanes = 3;
};

struct ThroughRegisters : Narrow {
  static constexpr int kStages = 1;
};

struct Gathering : Of<f32> {
  static constexpr bool kGathers = true;
  static constexpr int kStages = 1;
};

struct Thin : Narrow {
  static constexpr int kTileM = 16, kTileN = 32, kShareM = 16, kShareN = 32;
  static constexpr int kMatrices = 1, kThreads = 128;
};

struct Tiny : Of<f32> {
  static constexpr bool kDenseKB = false;
  static constexpr int kTileM = 8, kTileN = 8, kTileK = 8, kShareM = 4, kShareN = 4;
  static constexpr int kMatrices = 32, kThreads = 128, kStages = 1;
};

struct ThinComplex : Of<c32> {
  static constexpr bool kConjugatesA = true, kConjugatesB = false;
  static constexpr int kTileM = 2, kTileN = 8, kTileK = 128, kShareM = 2, kShareN = 2;
  static constexpr int kMatrices = 1, kThreads = 128, kStages = 0;
};

struct ThinComplexOnUnit : Of<c64> {
  static constexpr bool kConjugatesA = false, kConjugatesB = true;
  static constexpr int kTileM = 32, kTileN = 64, kTileK = 16, kShareM = 16, kShareN = 32;
  static constexpr int kMatrices = 1, kThreads = 128, kStages = 2;
};

struct GatedGroups : Of<bf16> {
  static constexpr u32 kSteps = Steps::kColBias | Steps::kGates | Steps::kAmax;
  static constexpr bool kGates = true;
  static constexpr Grouping kGrouping = Grouping::along_m;
};

struct ScaledBlocks : Of<e4m3, bf16> {
  static constexpr u32 kSteps = Steps::kAny;
  static constexpr bool kScalesBlocks = true, kGates = true, kGathers = true;
  static constexpr int kStages = 1;
};

struct Weights : Of<bf16> {
  using GivenB = i4;
  static constexpr int kTileM = 16, kTileN = 64, kTileK = 256, kShareN = 32, kScaleSpan = 64;
};

}  // namespace

WAVEMM_ENTRY(hopper_narrow, Hopper<Narrow>, 1)
WAVEMM_ENTRY(hopper_bytes, Hopper<Bytes>, 1)
WAVEMM_ENTRY(hopper_split, Hopper<Split>, 1)
WAVEMM_ENTRY(tiled_direct, Tiled<Narrow>, 1)
WAVEMM_ENTRY(tiled_through_registers, Tiled<ThroughRegisters>, 1)
WAVEMM_ENTRY(tiled_gathering, Tiled<Gathering>, 1)
WAVEMM_ENTRY(hopper_gated_groups, Hopper<GatedGroups>, 1)
WAVEMM_ENTRY(tiled_scaled_blocks, Tiled<ScaledBlocks>, 1)
WAVEMM_ENTRY(decode_weights, Decode<Weights>, 1)
WAVEMM_ENTRY(mixed_weights, Mixed<Weights>, 1)
WAVEMM_ENTRY(tiny, Small<Tiny>, 1)
WAVEMM_ENTRY(thin, Small<Thin>, 1)
WAVEMM_ENTRY(thin_complex, Small<ThinComplex>, 1)
WAVEMM_ENTRY(thin_complex_on_unit, Small<ThinComplexOnUnit>, 1)
WAVEMM_ENTRY(self_check, SelfCheck<Narrow>, 1)
WAVEMM_ENTRY(pack_bytes, Pack<Bytes>, 1)
WAVEMM_ENTRY(pack_split, Pack<Split>, 1)
WAVEMM_ENTRY(reduce, Reduce<Narrow>, 1)
