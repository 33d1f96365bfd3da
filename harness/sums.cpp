#include "harness/sums.hpp"

#include <span>

#include "core/types.hpp"

namespace wavemm::harness {
namespace {

constexpr std::int64_t kBlockSide = 64;
constexpr std::int64_t kBlockDepth = 128;
constexpr std::int64_t kLanes = 4;

/// `depth` is a multiple of kLanes.
Sums dot(const double* a, const double* b, std::int64_t depth) {
  using Pair = double __attribute__((vector_size(16), aligned(8)));
  Pair low{}, high{}, low_squares{}, high_squares{};
  for (std::int64_t p = 0; p < depth; p += kLanes) {
    const Pair first = Pair{a[p], a[p + 1]} * Pair{b[p], b[p + 1]};
    const Pair second = Pair{a[p + 2], a[p + 3]} * Pair{b[p + 2], b[p + 3]};
    low += first;
    high += second;
    low_squares += first * first;
    high_squares += second * second;
  }
  low += high;
  low_squares += high_squares;
  return {low[0] + low[1], low_squares[0] + low_squares[1]};
}

/// Up to kBlockDepth columns of some rows of a matrix, as doubles padded to whole lanes.
class Panel {
 public:
  void read(const Matrix& matrix, std::span<const std::int64_t> rows, std::int64_t batch,
            std::int64_t first_col, std::int64_t depth) {
    depth_ = round_up(depth, kLanes);
    values_.assign(rows.size() * depth_, 0);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      load(matrix.type, matrix.origin(batch), matrix.col_stride, depth, &values_[i * depth_],
           matrix.offset(rows[i], first_col, batch));
    }
  }

  [[nodiscard]] Sums times(std::int64_t row, const Panel& other, std::int64_t other_row) const {
    return dot(&values_[row * depth_], &other.values_[other_row * depth_], depth_);
  }

 private:
  std::vector<double> values_;
  std::int64_t depth_ = 0;
};

std::span<const std::int64_t> block_at(const std::vector<std::int64_t>& all, std::int64_t first) {
  return std::span(all).subspan(first, std::min(kBlockSide, std::ssize(all) - first));
}

std::vector<Sums> multiply_real(const Matrix& a, const Matrix& b, const Sample& sample) {
  const std::int64_t k = a.cols;
  if (sample.size() == 0 || k == 0) return std::vector<Sums>(sample.size());
  const std::int64_t row_blocks = ceil_div(std::ssize(sample.rows), kBlockSide);
  const std::int64_t col_blocks = ceil_div(std::ssize(sample.cols), kBlockSide);
  const std::int64_t blocks = row_blocks * col_blocks * std::ssize(sample.batches);
  // A small output with a deep k keeps the cores busy only if k is sliced too.
  const std::int64_t slice_depth = round_up(ceil_div(k, ceil_div(64, blocks)), 8 * kBlockDepth);
  const std::int64_t slices = ceil_div(k, slice_depth);
  const std::int64_t task_cost = sample.size() / blocks * (std::min(k, slice_depth) + 16);

  std::vector<Sums> sums(slices * sample.size());
  const auto run_task = [&](std::int64_t task, Panel& a_panel, Panel& b_panel) {
    const std::int64_t slice = task / blocks;
    const std::int64_t row = task % row_blocks * kBlockSide;
    const std::int64_t col = task / row_blocks % col_blocks * kBlockSide;
    const std::int64_t batch = task % blocks / (row_blocks * col_blocks);
    const auto rows = block_at(sample.rows, row);
    const auto cols = block_at(sample.cols, col);
    const std::int64_t end = std::min(k, (slice + 1) * slice_depth);
    for (std::int64_t p = slice * slice_depth; p < end; p += kBlockDepth) {
      const std::int64_t depth = std::min(kBlockDepth, end - p);
      a_panel.read(a, rows, sample.batches[batch], p, depth);
      b_panel.read(b.transposed(), cols, sample.batches[batch], p, depth);
      for (std::int64_t j = 0; j < std::ssize(cols); ++j) {
        Sums* column = &sums[slice * sample.size() + sample.index(row, col + j, batch)];
        for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
          column[i] += a_panel.times(i, b_panel, j);
        }
      }
    }
  };
  parallel_for(blocks * slices, ceil_div(1 << 20, task_cost), [&](auto task, auto end) {
    Panel a_panel;
    Panel b_panel;
    for (; task < end; ++task) run_task(task, a_panel, b_panel);
  });
  for (std::int64_t i = sample.size(); i < std::ssize(sums); ++i)
    sums[i % sample.size()] += sums[i];
  sums.resize(sample.size());
  return sums;
}

}  // namespace

std::vector<Sums> multiply(const Matrix& a, const Matrix& b, const Sample& sample, int part) {
  if (!facts(a.type).complex()) return multiply_real(a, b, sample);
  std::vector<Sums> sums(sample.size());
  for (const int a_part : {0, 1}) {
    const int b_part = a_part ^ part;
    double sign = a_part == 1 && b_part == 1 ? -1 : 1;
    if (a_part == 1 && a.conjugate) sign = -sign;
    if (b_part == 1 && b.conjugate) sign = -sign;
    const std::vector<Sums> terms = multiply_real(a.part(a_part), b.part(b_part), sample);
    for (std::size_t i = 0; i < sums.size(); ++i)
      sums[i] += {sign * terms[i].products, terms[i].squares};
  }
  return sums;
}

}  // namespace wavemm::harness
