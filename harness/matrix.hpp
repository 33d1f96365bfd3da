#pragma once

#include <wavemm/wavemm.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "harness/parallel.hpp"
#include "harness/types.hpp"

namespace wavemm::harness {

/// A view of a batch of matrices, laid out as wavemm_matrix describes.
struct Matrix {
  void* data = nullptr;
  Type type = Type::f32;
  std::int64_t rows = 0, cols = 0, batches = 1;
  std::int64_t row_stride = 0, col_stride = 0, batch_stride = 0;
  bool conjugate = false;  ///< For A and B. get() and set() ignore it.
  /// If set, api() passes this array of addresses in place of `data`. Fill it from addresses().
  const void* pointers = nullptr;
  /// If set, the bytes from `data` to each matrix, which then need not be evenly spaced. It lies in
  /// host memory, and keeps the matrices within span_bytes().
  const std::int64_t* scatter = nullptr;

  /// Where offset() counts from, for this matrix of the batch.
  [[nodiscard]] std::byte* origin(std::int64_t batch) const {
    return static_cast<std::byte*>(data) + (scatter == nullptr ? 0 : scatter[own(batch)]);
  }

  /// In elements.
  [[nodiscard]] std::int64_t offset(std::int64_t row, std::int64_t col, std::int64_t batch) const {
    return row * row_stride + col * col_stride +
           (scatter == nullptr ? own(batch) * batch_stride : 0);
  }

  /// The first byte that holds any of an element.
  [[nodiscard]] std::byte* at(std::int64_t row, std::int64_t col, std::int64_t batch = 0) const {
    return origin(batch) + (offset(row, col, batch) * facts(type).bits() >> 3);
  }

  /// Of a complex element, these two reach the real part.
  [[nodiscard]] double get(std::int64_t row, std::int64_t col, std::int64_t batch = 0) const {
    return load(type, origin(batch), offset(row, col, batch));
  }

  void set(std::int64_t row, std::int64_t col, std::int64_t batch, double value) const {
    store(type, origin(batch), value, offset(row, col, batch));
  }

  /// The real (0) or imaginary (1) parts, as a real matrix. A real matrix is its own part 0.
  [[nodiscard]] Matrix part(std::int64_t index) const {
    if (!facts(type).complex()) return *this;
    Matrix real = placed_at(static_cast<std::byte*>(data) + index * facts(type).bytes / 2);
    real.type = part_type(type);
    real.row_stride *= 2;
    real.col_stride *= 2;
    real.batch_stride *= 2;
    return real;
  }

  [[nodiscard]] bool empty() const { return rows == 0 || cols == 0 || batches == 0; }

  /// The bytes from the lowest element to the end of the highest. With a negative stride, i4 may
  /// reach into one more.
  [[nodiscard]] std::size_t span_bytes() const {
    if (empty()) return 0;
    const std::int64_t elements = 1 + (rows - 1) * std::abs(row_stride) +
                                  (cols - 1) * std::abs(col_stride) +
                                  (batches - 1) * std::abs(batch_stride);
    return (elements * facts(type).bits() + 7) / 8;
  }

  [[nodiscard]] Matrix transposed() const {
    Matrix turned = *this;
    std::swap(turned.rows, turned.cols);
    std::swap(turned.row_stride, turned.col_stride);
    return turned;
  }

  /// The same layout in other memory.
  [[nodiscard]] Matrix placed_at(void* address) const {
    Matrix moved = *this;
    moved.data = address;
    return moved;
  }

  /// Of each matrix. In i4, each must start on a whole byte.
  [[nodiscard]] std::vector<void*> addresses() const {
    std::vector<void*> all(batches);
    for (std::int64_t batch = 0; batch < batches; ++batch) all[batch] = at(0, 0, batch);
    return all;
  }

  [[nodiscard]] wavemm_matrix api() const {
    wavemm_matrix described{data,    facts(type).api_type, 0,          rows,        cols,
                            batches, row_stride,           col_stride, batch_stride};
    if (conjugate) described.flags |= WAVEMM_CONJUGATE;
    if (pointers != nullptr) {
      described.data = pointers;
      described.flags |= WAVEMM_POINTER_ARRAY;
      described.batch_stride = 0;
    }
    return described;
  }

 private:
  /// A view of one matrix serves every `batch`.
  [[nodiscard]] std::int64_t own(std::int64_t batch) const { return batches == 1 ? 0 : batch; }
};

/// Consecutive elements of one row or one column.
struct Run {
  std::byte* first;
  std::int64_t offset;  ///< 1 if the first element is an i4 in the high half of its byte, else 0.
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
  const std::int64_t total = area * lines.batches;
  // Two threads must not write the halves of one byte.
  const bool nibbles = matrix.type == Type::i4;
  parallel_for(
      total, nibbles ? total + 1 : kElementsPerTask, [&](std::int64_t next, std::int64_t end) {
        while (next < end) {
          const std::int64_t batch = next / area;
          const std::int64_t line = next % area / lines.rows;
          const std::int64_t start = next % area % lines.rows;
          const std::int64_t count = std::min(lines.rows - start, end - next);
          visit(Run{lines.at(start, line, batch),
                    nibbles ? lines.offset(start, line, batch) & 1 : 0, count, lines.row_stride,
                    batch * area + line * line_step + start * step, step});
          next += count;
        }
      });
}

}  // namespace wavemm::harness
