/** @file
 * The problem that the GEMM samples solve: D = alpha * A * B + beta * C.
 */
#pragma once

#include "sample.hpp"

namespace samples {

/// B is column-major, and the others are row-major. Each is aligned to 16 bytes, with no gaps.
template <class T>
struct Gemm {
  long long m, n, k;
  wave::sum_t<T> alpha, beta;
  const T *a, *b, *c;
  T* d;
};

/// Writes the M x N block of D at (row, col), or as much of it as exists.
template <class T, int M, int N, int K>
__device__ __forceinline__ void store_block(
    const Gemm<T>& gemm, int row, int col,
    const wave::fragment<wave::accumulator, M, N, K, wave::sum_t<T>>& sums) {
  using Narrow = wave::fragment<wave::accumulator, M, N, K, T, wave::row_major>;
  using Wide = wave::fragment<wave::accumulator, M, N, K, wave::sum_t<T>>;
  const wave::bounds inside(gemm.m - row, gemm.n - col);
  const long long first = row * gemm.n + col;

  Narrow c;
  load_matrix_sync(c, gemm.c + first, gemm.n, inside);
  Wide d = wave::apply_fragment<Wide>(c);
  WAVEMM_UNROLL
  for (int i = 0; i < Wide::num_elements; ++i) d[i] = gemm.alpha * sums[i] + gemm.beta * d[i];
  store_matrix_sync(gemm.d + first, wave::apply_fragment<Narrow>(d), gemm.n, inside);
}

/// Times and checks `launch(gemm)`, on random operands of the run's sizes.
template <class T, class Launch>
void try_gemm(Run& run, const char* name, const Launch& launch) {
  const int m = run.sizes[0], n = run.sizes[1], k = run.sizes[2];
  const Input<T> a(m, k), b_transposed(n, k), c(m, n);
  const auto d = output<T>(m, n);
  const Gemm<T> gemm{
      m, n, k, 0.75, -0.5, a.device.data(), b_transposed.device.data(), c.device.data(), d.data()};

  const std::string measurement = measure({2e-12 * m * n * k, "TFLOP"}, [&] { launch(gemm); });
  const Matrix sums = product(a.host, transposed(b_transposed.host));
  run.report(name, measurement, d, combination(gemm.alpha, sums, gemm.beta, c.host), k);
}

inline std::vector<Size> gemm_sizes() {
  return {{"M", 2048, 133}, {"N", 2048, 141}, {"K", 2048, 75}};
}

}  // namespace samples
