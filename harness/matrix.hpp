#pragma once

#include <wavemm/wavemm.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "harness/parallel.hpp"
#include "harness/types.hpp"

namespace wavemm::harness {

/// A view of a batch of matrices, laid out as wavemm_matrix describes.
struct Matrix {
  void* data = nullptr;
  Type type = Type::f32;
  std::int64_t rows = 0, cols = 0, batches = 1;
  std::int64_t row_stride = 0, col_stride = 0, batch_stride = 0;

  /// A view of one matrix serves every `batch`.
  [[nodiscard]] std::byte* at(std::int64_t row, std::int64_t col, std::int64_t batch = 0) const {
    const std::int64_t offset =
        row * row_stride + col * col_stride + (batches == 1 ? 0 : batch * batch_stride);
    return static_cast<std::byte*>(data) + offset * facts(type).bytes;
  }

  [[nodiscard]] double get(std::int64_t row, std::int64_t col, std::int64_t batch = 0) const {
    return load(type, at(row, col, batch));
  }

  void set(std::int64_t row, std::int64_t col, std::int64_t batch, double value) const {
    store(type, at(row, col, batch), value);
  }

  [[nodiscard]] bool empty() const { return rows == 0 || cols == 0 || batches == 0; }

  /// The bytes from the lowest element to the end of the highest.
  [[nodiscard]] std::size_t span_bytes() const {
    if (empty()) return 0;
    return (1 + (rows - 1) * std::abs(row_stride) + (cols - 1) * std::abs(col_stride) +
            (batches - 1) * std::abs(batch_stride)) *
           facts(type).bytes;
  }

  [[nodiscard]] Matrix transposed() const {
    return {data, type, cols, rows, batches, col_stride, row_stride, batch_stride};
  }

  /// The same layout in other memory.
  [[nodiscard]] Matrix placed_at(void* address) const {
    Matrix moved = *this;
    moved.data = address;
    return moved;
  }

  [[nodiscard]] wavemm_matrix api() const {
    return {data,    facts(type).api_type, 0,          rows,        cols,
            batches, row_stride,           col_stride, batch_stride};
  }
};

/// Consecutive elements of one row or one column.
struct Run {
  std::byte* first;
  std::int64_t count;
  std::int64_t stride;      ///< In elements.
  std::int64_t index;       ///< Of the first element, were the batch packed by columns.
  std::int64_t index_step;  ///< From one element to the next.
};

/// Calls `visit(Run)` from all cores, until every element has been in one run. Runs follow the
/// smaller stride.
template <class Visit>
void for_each_run(const Matrix& matrix, const Visit& visit) {
  constexpr std::int64_t kElementsPerTask = 1 << 18;
  const bool down_columns =
      matrix.cols == 1 ||
      (matrix.rows > 1 && std::abs(matrix.row_stride) <= std::abs(matrix.col_stride));
  const Matrix lines = down_columns ? matrix : matrix.transposed();
  const std::int64_t step = down_columns ? 1 : matrix.rows;
  const std::int64_t line_step = down_columns ? matrix.rows : 1;
  const std::int64_t area = lines.rows * lines.cols;
  parallel_for(area * lines.batches, kElementsPerTask, [&](std::int64_t next, std::int64_t end) {
    while (next < end) {
      const std::int64_t batch = next / area;
      const std::int64_t line = next % area / lines.rows;
      const std::int64_t start = next % area % lines.rows;
      const std::int64_t count = std::min(lines.rows - start, end - next);
      visit(Run{lines.at(start, line, batch), count, lines.row_stride,
                batch * area + line * line_step + start * step, step});
      next += count;
    }
  });
}

}  // namespace wavemm::harness
