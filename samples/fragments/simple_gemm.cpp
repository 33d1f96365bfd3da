// D = alpha * A * B + beta * C. Each wave computes one 16x16 block, straight from global memory.
#include "gemm.hpp"

using namespace samples;
using namespace wavemm::wave;

namespace {

constexpr int kSide = 16;
constexpr int kWaves = 4;  // In a thread block, side by side along n.

template <class T>
__global__ void simple_gemm(Gemm<T> gemm) {
  const int row = blockIdx.y * kSide;
  const int col = (blockIdx.x * kWaves + threadIdx.y) * kSide;
  if (col >= gemm.n) return;

  fragment<matrix_a, kSide, kSide, kStep<T>, T, row_major> a;
  fragment<matrix_b, kSide, kSide, kStep<T>, T, col_major> b;
  fragment<accumulator, kSide, kSide, kStep<T>, sum_t<T>> sums;
  fill_fragment(sums, 0);
  for (int k = 0; k < gemm.k; k += kStep<T>) {
    // Past its bounds a load gives zeros, so the edges need no code of their own.
    load_matrix_sync(a, gemm.a + row * gemm.k + k, gemm.k, bounds(gemm.m - row, gemm.k - k));
    load_matrix_sync(b, gemm.b + col * gemm.k + k, gemm.k, bounds(gemm.k - k, gemm.n - col));
    mma_sync(sums, a, b, sums);
  }
  store_block(gemm, row, col, sums);
}

template <class T>
void try_type(Run& run) {
  const dim3 threads(gpu::device().wave_size, kWaves);
  try_gemm<T>(run, "simple_gemm", [&](const Gemm<T>& gemm) {
    const dim3 blocks(blocks_for(gemm.n, kWaves * kSide), blocks_for(gemm.m, kSide));
    gpu::launch(simple_gemm<T>, {blocks, threads}, gemm);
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
