// D = alpha * A * B + beta * C, through shared memory. While the waves multiply one slab of A and
// B, the next is on its way from global memory to their registers, and from there to a second
// buffer.
#include "gemm.hpp"

using namespace samples;
using namespace wavemm::wave;

namespace {

/// The host sizes the grid from this, so none of it may depend on the GPU.
template <class T>
struct Tiling {
  // A wave's part of D is as large as the registers allow, so that it uses each load often. It is
  // cut into strips, for the final store of all of it at once would spill.
  static constexpr int kStrips = sizeof(T) == 2 ? 2 : 1, kStripM = 32;
  static constexpr int kWaveM = kStrips * kStripM, kWaveN = sizeof(T) == 8 ? 32 : 64;
  static constexpr int kM = 128, kN = 2 * kWaveN;
  static constexpr int kWavesDown = kM / kWaveM, kWavesAcross = kN / kWaveN;
  static constexpr int kWaves = kWavesDown * kWavesAcross;
  static constexpr int kRun = 16 / sizeof(T);  // The elements of the widest load.
  // The padding keeps lines aligned, and starts any eight neighbours in different banks.
  static constexpr int kDepth = 4 * kRun, kPitch = kDepth + kRun;
};

template <class T, class Tile = Tiling<T>>
struct alignas(16) Slab {
  T a[Tile::kM][Tile::kPitch];
  T b[Tile::kN][Tile::kPitch];
};

/// Loads and stores test their pointer's alignment at run time, unless the compiler is told of it.
template <class T>
__device__ __forceinline__ T* aligned(T* pointer) {
  return static_cast<T*>(__builtin_assume_aligned(pointer, 16));
}

/// A slab in the registers of the whole thread block, of which each wave holds a share.
template <class T, class Tile = Tiling<T>>
class Prefetch {
 public:
  __device__ __forceinline__ void load(const Gemm<T>& gemm, int row, int col, int k) {
    const T* a = gemm.a + row * gemm.k + k;
    const T* b = gemm.b + col * gemm.k + k;
    const long long aligned_k = gemm.k & -Tile::kRun;
    if (row + Tile::kM <= gemm.m && col + Tile::kN <= gemm.n && k + Tile::kDepth <= gemm.k &&
        aligned_k == gemm.k) {
      // With a test between the two, RDNA would await A before it asked for B.
      load_matrix_sync(a_, aligned(a), aligned_k);
      load_matrix_sync(b_, aligned(b), aligned_k);
    } else {
      load_matrix_sync(a_, a, gemm.k, bounds(gemm.m - row, gemm.k - k));
      load_matrix_sync(b_, b, gemm.k, bounds(gemm.k - k, gemm.n - col));
    }
  }

  __device__ __forceinline__ void store(Slab<T>& slab) const {
    store_matrix_sync(aligned(&slab.a[0][0]), a_, Tile::kPitch);
    store_matrix_sync(aligned(&slab.b[0][0]), b_, Tile::kPitch);
  }

 private:
  using AllWaves =
      fragment_scheduler::coop_col_major_2d<Tile::kWavesDown * kWaveSize, Tile::kWavesAcross>;

  fragment<matrix_a, Tile::kM, Tile::kN, Tile::kDepth, T, row_major, AllWaves> a_;
  fragment<matrix_b, Tile::kM, Tile::kN, Tile::kDepth, T, col_major, AllWaves> b_;
};

template <class T, class Tile = Tiling<T>>
__global__ void __launch_bounds__(kWaveSize* Tile::kWaves) fast_gemm(Gemm<T> gemm) {
  auto* slabs = static_cast<Slab<T>*>(dynamic_shared_memory());
  const int row = blockIdx.y * Tile::kM, wave_row = threadIdx.x / kWaveSize * Tile::kWaveM;
  const int col = blockIdx.x * Tile::kN, wave_col = threadIdx.y * Tile::kWaveN;

  fragment<matrix_a, Tile::kStripM, Tile::kWaveN, kStep<T>, T, row_major> a;
  fragment<matrix_b, Tile::kStripM, Tile::kWaveN, kStep<T>, T, col_major> b;
  fragment<accumulator, Tile::kStripM, Tile::kWaveN, kStep<T>, sum_t<T>> sums[Tile::kStrips];
  WAVEMM_UNROLL
  for (auto& strip : sums) fill_fragment(strip, 0);

  Prefetch<T> next;
  next.load(gemm, row, col, 0);
  for (int k = 0, turn = 0; k < gemm.k; k += Tile::kDepth, turn ^= 1) {
    // One barrier is enough: a wave that lags is still reading the other buffer.
    Slab<T>& slab = slabs[turn];
    next.store(slab);
    synchronize_workgroup();
    if (k + Tile::kDepth < gemm.k) next.load(gemm, row, col, k + Tile::kDepth);

    WAVEMM_UNROLL
    for (int step = 0; step < Tile::kDepth; step += kStep<T>) {
      load_matrix_sync(b, aligned(&slab.b[wave_col][step]), Tile::kPitch);
      WAVEMM_UNROLL
      for (int i = 0; i < Tile::kStrips; ++i) {
        load_matrix_sync(a, aligned(&slab.a[wave_row + i * Tile::kStripM][step]), Tile::kPitch);
        mma_sync(sums[i], a, b, sums[i]);
      }
    }
  }

  WAVEMM_UNROLL
  for (int i = 0; i < Tile::kStrips; ++i) {
    store_block(gemm, row + wave_row + i * Tile::kStripM, col + wave_col, sums[i]);
  }
}

template <class T, class Tile = Tiling<T>>
void try_type(Run& run) {
  const dim3 threads(Tile::kWavesDown * gpu::device().wave_size, Tile::kWavesAcross);
  try_gemm<T>(run, "fast_gemm", [&](const Gemm<T>& gemm) {
    const dim3 blocks(blocks_for(gemm.n, Tile::kN), blocks_for(gemm.m, Tile::kM));
    gpu::launch(fast_gemm<T>, {blocks, threads, 2 * sizeof(Slab<T>)}, gemm);
  });
}

}  // namespace

int main(int argc, char** argv) {
  return run_sample(argc, argv, gemm_sizes(), [](Run& run) {
    try_type<f16>(run);
    try_type<float>(run);
    try_type<double>(run);
  });
}
