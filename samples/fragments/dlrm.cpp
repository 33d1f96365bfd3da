// The interaction layer of the DLRM recommendation model. Each item of a batch is a matrix X with a
// row for each feature. The layer gives the dot product of every two different features: the strict
// lower triangle of X * X', packed row by row.
#include "sample.hpp"

using namespace samples;
using namespace wavemm::wave;

namespace {

// A thread block is one wave. blockIdx.x is its item, and y and z place its tile of the result.
constexpr int kSide = 32, kDepth = kStep<f16>;
using A = fragment<matrix_a, kSide, kSide, kDepth, f16, row_major>;
using B = fragment<matrix_b, kSide, kSide, kDepth, f16>;
using Sums = fragment<accumulator, kSide, kSide, kDepth, float>;

__host__ __device__ long long pairs_among(long long features) {
  return features * (features - 1) / 2;
}

/// Where the packed triangle has two different features, in either order.
__host__ __device__ long long pair_index(int i, int j) {
  return i > j ? pairs_among(i) + j : pairs_among(j) + i;
}

__global__ void forward(int features, long long width, const f16* x, f16* dots) {
  const long long item = blockIdx.x;
  const int row = blockIdx.y * kSide, col = blockIdx.z * kSide;
  if (col > row) return;
  x += item * features * width;
  dots += item * pairs_among(features);

  A a;
  B b;
  Sums sums;
  fill_fragment(sums, 0);
  for (int k = 0; k < width; k += kDepth) {
    // Read as column-major, X is X'.
    load_matrix_sync(a, x + row * width + k, width, bounds(features - row, width - k));
    load_matrix_sync(b, x + col * width + k, width, mem_col_major,
                     bounds(width - k, features - col));
    mma_sync(sums, a, b, sums);
  }

  // No store has the triangle's shape, so each lane writes the elements that it owns.
  WAVEMM_UNROLL
  for (int slot = 0; slot < Sums::num_elements; ++slot) {
    const coordinate at = Sums::position(slot);
    const int i = row + at.row, j = col + at.col;
    if (Sums::owns(slot) && j < i && i < features) dots[pair_index(i, j)] = sums[slot];
  }
}

/// X's gradient is G * X, where G is symmetric, has the dots' gradients, and is 0 on its diagonal.
__global__ void backward(int features, long long width, const f16* x, const f16* dots_gradient,
                         f16* x_gradient) {
  const long long item = blockIdx.x;
  const int row = blockIdx.y * kSide, col = blockIdx.z * kSide;
  x += item * features * width;
  x_gradient += item * features * width;
  dots_gradient += item * pairs_among(features);

  A g;
  B b;
  Sums sums;
  fill_fragment(sums, 0);
  for (int k = 0; k < features; k += kDepth) {
    // G never exists in memory. Lanes may hold copies of an operand, so all fill in every element.
    WAVEMM_UNROLL
    for (int slot = 0; slot < A::num_elements; ++slot) {
      const coordinate at = A::position(slot);
      const int i = row + at.row, j = k + at.col;
      g[slot] = i != j && i < features && j < features ? dots_gradient[pair_index(i, j)] : f16(0);
    }
    load_matrix_sync(b, x + k * width + col, width, mem_row_major,
                     bounds(features - k, width - col));
    mma_sync(sums, g, b, sums);
  }

  using Result = fragment<accumulator, kSide, kSide, kDepth, f16, row_major>;
  store_matrix_sync(x_gradient + row * width + col, apply_fragment<Result>(sums), width,
                    bounds(features - row, width - col));
}

Matrix expected_dots(const Matrix& x, int features) {
  Matrix dots(x.rows / features, pairs_among(features));
  for (std::size_t item = 0; item < dots.rows; ++item) {
    const Matrix rows = rows_of(x, item * features, features);
    const Matrix all = product(rows, transposed(rows));
    for (long long i = 0, pair = 0; i < features; ++i) {
      for (int j = 0; j < i; ++j) dots(item, pair++) = all(i, j);
    }
  }
  return dots;
}

/// By the chain rule: each dot product passes its gradient to its two features.
Matrix expected_gradient(const Matrix& x, const Matrix& dots_gradient, int features) {
  Matrix gradient(x.rows, x.cols);
  for (std::size_t item = 0; item < dots_gradient.rows; ++item) {
    const std::size_t first = item * features;
    for (std::size_t i = first, pair = 0; i < first + features; ++i) {
      for (std::size_t j = first; j < i; ++j, ++pair) {
        for (std::size_t col = 0; col < x.cols; ++col) {
          gradient(i, col) += dots_gradient(item, pair) * x(j, col);
          gradient(j, col) += dots_gradient(item, pair) * x(i, col);
        }
      }
    }
  }
  return gradient;
}

void try_layer(Run& run) {
  const int batch = run.sizes[0], features = run.sizes[1], width = run.sizes[2];
  const dim3 wave(gpu::device().wave_size);
  const unsigned tiles = blocks_for(features, kSide);
  const std::size_t rows = std::size_t{1} * batch * features, pairs = pairs_among(features);
  const Input<f16> x(rows, width), dots_gradient(batch, pairs);
  const auto dots = output<f16>(batch, pairs), x_gradient = output<f16>(rows, width);
  const double x_gb = 1e-9 * rows * width * sizeof(f16),
               dots_gb = 1e-9 * batch * pairs * sizeof(f16);

  std::string measurement = measure({x_gb + dots_gb, "GB"}, [&] {
    gpu::launch(forward, {dim3(batch, tiles, tiles), wave}, features, width, x.device.data(),
                dots.data());
  });
  run.report("dlrm forward", measurement, dots, expected_dots(x.host, features), width);

  measurement = measure({2 * x_gb + dots_gb, "GB"}, [&] {
    gpu::launch(backward, {dim3(batch, tiles, blocks_for(width, kSide)), wave}, features, width,
                x.device.data(), dots_gradient.device.data(), x_gradient.data());
  });
  run.report("dlrm backward", measurement, x_gradient,
             expected_gradient(x.host, dots_gradient.host, features), features);
}

}  // namespace

int main(int argc, char** argv) {
  return run_sample(argc, argv, {{"BATCH", 8192, 3}, {"FEATURES", 27, 37, 2}, {"WIDTH", 128, 45}},
                    try_layer);
}
