// z = alpha * A * x + beta * y, with x as a fragment of one column. A thread block takes 16 rows of
// A. Its waves take turns along them, so that enough loads are in flight, and then add their sums.
#include "sample.hpp"

using namespace samples;
using namespace wavemm::wave;

namespace {

constexpr int kRows = 16, kWaves = 8;

template <class T>
__global__ void __launch_bounds__(kWaves* kWaveSize)
    gemv(int m, int k, sum_t<T> alpha, const T* a, const T* x, sum_t<T> beta, const T* y, T* z) {
  constexpr int kDepth = 2 * kStep<T>;
  const long long row = blockIdx.x * kRows;

  fragment<matrix_a, kRows, 1, kDepth, T, row_major> rows;
  fragment<matrix_b, kRows, 1, kDepth, T, col_major> column;
  fragment<accumulator, kRows, 1, kDepth, sum_t<T>, col_major> sums;
  fill_fragment(sums, 0);
  for (int first = threadIdx.y * kDepth; first < k; first += kWaves * kDepth) {
    load_matrix_sync(rows, a + row * k + first, k, bounds(m - row, k - first));
    load_matrix_sync(column, x + first, k, bounds(k - first, 1));
    mma_sync(sums, rows, column, sums);
  }

  __shared__ sum_t<T> of_waves[kWaves][kRows];
  store_matrix_sync(of_waves[threadIdx.y], sums, kRows);
  synchronize_workgroup();

  const long long mine = row + threadIdx.x;
  if (threadIdx.y == 0 && threadIdx.x < kRows && mine < m) {
    sum_t<T> total = 0;
    for (const auto& of_wave : of_waves) total += of_wave[threadIdx.x];
    z[mine] = convert<T>(alpha * total + beta * convert<sum_t<T>>(y[mine]));
  }
}

template <class T>
void try_type(Run& run) {
  const int m = run.sizes[0], k = run.sizes[1];
  const gpu::Grid grid{blocks_for(m, kRows), dim3(gpu::device().wave_size, kWaves)};
  const sum_t<T> alpha = 0.75, beta = -0.5;
  const Input<T> a(m, k), x(k, 1), y(m, 1);
  const auto z = output<T>(m, 1);

  const std::string measurement = measure({1e-9 * m * k * sizeof(T), "GB"}, [&] {
    gpu::launch(gemv<T>, grid, m, k, alpha, a.device.data(), x.device.data(), beta, y.device.data(),
                z.data());
  });
  run.report("gemv", measurement, z, combination(alpha, product(a.host, x.host), beta, y.host), k);
}

}  // namespace

int main(int argc, char** argv) {
  return run_sample(argc, argv, {{"M", 8192, 45}, {"K", 8192, 301}}, [](Run& run) {
    try_type<f16>(run);
    try_type<float>(run);
    try_type<double>(run);
  });
}
