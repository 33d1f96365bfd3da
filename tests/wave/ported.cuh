// A kernel as one writes it for rocWMMA or nvcuda::wmma. It needs no header but the fragment API's.
#pragma once

#include "wavemm/wave/wave.hpp"

#ifdef __HIP__
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 256)))
#else
#define KERNEL extern "C" __global__
#endif

namespace wmma = wavemm::wave;

struct Problem {
  const void *a, *b;
  void* c;
  unsigned m, k;
  unsigned long n;
  float alpha, beta;
};

template <class A, class B = A, class Sum = wmma::sum_t<A>, int M = 16, int N = M, class C = Sum>
WAVEMM_DEVICE void gemm(const Problem& p) {
  constexpr int K = wmma::kOnMatrixUnit<A> ? 32 : 4;
  wmma::fragment<wmma::matrix_a, M, N, K, A, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, M, N, K, B, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> acc;
  wmma::fragment<wmma::accumulator, M, N, K, C, wmma::row_major> c;
  wmma::fill_fragment(acc, wmma::convert<C>(0.0F));

  for (unsigned k = 0; k < p.k; k += K) {
    wmma::load_matrix_sync(a, static_cast<const wmma::storage_t<A>*>(p.a) + k, p.k);
    wmma::load_matrix_sync(b, static_cast<const wmma::storage_t<B>*>(p.b) + k, p.k);
    wmma::mma_sync(acc, a, b, acc);
  }

  wmma::load_matrix_sync(c, static_cast<const C*>(p.c), p.n, wmma::bounds{p.m, p.n});
  for (int i = 0; i < decltype(c)::num_elements; ++i) {
    c.x[i] = static_cast<C>(p.alpha * static_cast<float>(acc.x[i]) +
                            p.beta * static_cast<float>(c.x[i]));
  }
  wmma::store_matrix_sync(static_cast<C*>(p.c), c, p.n, wmma::mem_row_major, {p.m, p.n});
}
