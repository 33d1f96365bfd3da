// A bf16 GEMM, compiled from a string for whatever GPU the program finds. The fragment API includes
// no other header, so NVRTC and hipRTC need only the path to it.
#include <cstdlib>

#include "gemm.hpp"

// The simulator cannot compile a string, so there the same text is part of this program.
#if WAVEMM_SIMULATED
#define KERNEL_SOURCE(...) __VA_ARGS__
#else
#include "runtime_compiler.hpp"
#define KERNEL_SOURCE(...) \
  constexpr const char* kSource = "#include <wavemm/wave/wave.hpp>\n" #__VA_ARGS__;
#endif

// clang-format off
KERNEL_SOURCE(
  using namespace wavemm::wave;

  // A thread block is one wave, and computes 32x32 of D.
  extern "C" __global__ void bf16_gemm(long long m, long long n, long long k, float alpha,
                                       const bf16* a, const bf16* b, float beta, const bf16* c,
                                       bf16* d) {
    constexpr int kDepth = kOnMatrixUnit<bf16> ? 16 : 4;
    const int row = block_index<1>() * 32, col = block_index<0>() * 32;

    fragment<matrix_a, 32, 32, kDepth, bf16, row_major> rows;
    fragment<matrix_b, 32, 32, kDepth, bf16, col_major> cols;
    fragment<accumulator, 32, 32, kDepth, float> sums;
    fill_fragment(sums, 0);
    for (int first = 0; first < k; first += kDepth) {
      load_matrix_sync(rows, a + row * k + first, k, bounds(m - row, k - first));
      load_matrix_sync(cols, b + col * k + first, k, bounds(k - first, n - col));
      mma_sync(sums, rows, cols, sums);
    }

    fragment<accumulator, 32, 32, kDepth, bf16, row_major> block;
    load_matrix_sync(block, c + row * n + col, n, bounds(m - row, n - col));
    for (int i = 0; i < block.size(); ++i) block[i] = alpha * sums[i] + beta * block[i];
    store_matrix_sync(d + row * n + col, block, n, bounds(m - row, n - col));
  }
)
// clang-format on

using namespace samples;

namespace {

auto make_kernel() {
#if WAVEMM_SIMULATED
  return bf16_gemm;
#else
  const char* given = std::getenv("WAVEMM_INCLUDE_DIR");
  const std::string headers = given != nullptr ? given : WAVEMM_INCLUDE_DIR;
  try {
    return gpu::Kernel(gpu::compile(kSource, gpu::device().arch, headers), "bf16_gemm");
  } catch (const gpu::NoDevice&) {
    std::printf("runtime_gemm bf16: compiled %zu bytes for %s, and did not run them\n",
                gpu::compile(kSource, gpu::kUsualArch, headers).size(), gpu::kUsualArch);
    throw;
  }
#endif
}

void try_kernel(Run& run) {
  const auto kernel = make_kernel();
  const dim3 threads(gpu::device().wave_size);
  try_gemm<wave::bf16>(run, "runtime_gemm", [&](const Gemm<wave::bf16>& gemm) {
    const gpu::Grid grid{dim3(blocks_for(gemm.n, 32), blocks_for(gemm.m, 32)), threads};
    launch(kernel, grid, gemm.m, gemm.n, gemm.k, gemm.alpha, gemm.a, gemm.b, gemm.beta, gemm.c,
           gemm.d);
  });
}

}  // namespace

int main(int argc, char** argv) { return run_sample(argc, argv, gemm_sizes(), try_kernel); }
