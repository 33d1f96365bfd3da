// Checks of the caller's matrices. They are inline, since a small product takes little longer.
#pragma once

#include <cmath>
#include <cstdlib>
#include <string_view>

#include "core/error.hpp"
#include "core/operand.hpp"
#include "core/overlap.hpp"

namespace wavemm {

// Far past any memory, and small enough that sums of a few extents cannot overflow.
inline constexpr std::int64_t kMaxBytes = std::int64_t{1} << 56;

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> message, Args&&... args) {
  fail(WAVEMM_INVALID_ARGUMENT, message, std::forward<Args>(args)...);
}

inline bool is_type(wavemm_type type) { return type >= 1 && type <= WAVEMM_C64; }

inline bool is_indirect(const wavemm_matrix& matrix) {
  return (matrix.flags & WAVEMM_POINTER_ARRAY) != 0;
}

/// Null unless the matrix is in one.
inline const wavemm_opencl_buffer* buffer_of(const wavemm_matrix& matrix) {
  const bool is_in_one = (matrix.flags & WAVEMM_OPENCL_BUFFER) != 0;
  return is_in_one ? static_cast<const wavemm_opencl_buffer*>(matrix.data) : nullptr;
}

inline void check_flags(const wavemm_matrix& matrix, const char* name) {
  using namespace std::string_view_literals;
  if (matrix.flags >
      (WAVEMM_CONJUGATE | WAVEMM_POINTER_ARRAY | WAVEMM_OPENCL_BUFFER | WAVEMM_ANY_STRIDES)) {
    reject("{}.flags is {}, which has a bit that is no flag", name, matrix.flags);
  }
  if ((matrix.flags & WAVEMM_CONJUGATE) != 0 && name != "a"sv && name != "b"sv) {
    reject("{}.flags has WAVEMM_CONJUGATE, which is only for a and b", name);
  }
  if (is_indirect(matrix) && matrix.batch_stride != 0) {
    reject("{}.batch_stride is {}, but must be 0 for an array of pointers", name,
           matrix.batch_stride);
  }
}

inline void check_fields(const wavemm_matrix& matrix, const char* name) {
  if (!is_type(matrix.type)) {
    reject("{}.type is {}, which is not a wavemm_type", name, matrix.type);
  }
  if (matrix.flags != 0) check_flags(matrix, name);
  if (matrix.rows < 0) reject("{}.rows is negative ({})", name, matrix.rows);
  if (matrix.cols < 0) reject("{}.cols is negative ({})", name, matrix.cols);
  if (matrix.batches < 0) reject("{}.batches is negative ({})", name, matrix.batches);
}

inline void check_input(const wavemm_matrix& matrix, const char* name, std::int64_t rows,
                        std::int64_t cols, std::int64_t batches) {
  check_fields(matrix, name);
  if (matrix.rows != rows || matrix.cols != cols) {
    reject("{} is {}x{}, but the other operands need it to be {}x{}", name, matrix.rows,
           matrix.cols, rows, cols);
  }
  if (matrix.batches != 1 && matrix.batches != batches) {
    reject("{}.batches is {}, but must be 1 or equal d.batches or the groups ({})", name,
           matrix.batches, batches);
  }
}

inline Type type_of_matrix(const wavemm_matrix& matrix) { return static_cast<Type>(matrix.type); }

// A leading dimension shorter than the line it steps over is almost always a slip, even on an
// input. A stride of 0 is a broadcast, and is meant.
inline void check_leading_dimension(const wavemm_matrix& matrix, const char* name) {
  if (matrix.rows == 1 || matrix.cols == 1 || (matrix.flags & WAVEMM_ANY_STRIDES) != 0) return;
  if (matrix.col_stride == 1 && matrix.row_stride > 0 && matrix.row_stride < matrix.cols) {
    reject("{}.row_stride (ld) is {}, less than its {} columns", name, matrix.row_stride,
           matrix.cols);
  }
  if (matrix.row_stride == 1 && matrix.col_stride > 0 && matrix.col_stride < matrix.rows) {
    reject("{}.col_stride (ld) is {}, less than its {} rows", name, matrix.col_stride, matrix.rows);
  }
}

/// The memory of a matrix that is not empty and will be accessed, in half bytes for the sake of i4.
/// For an array of pointers it is that of one matrix, as if it lay where the array does.
inline Footprint footprint_of(const wavemm_matrix& matrix, const char* name) {
  const Type type = type_of_matrix(matrix);
  const int size = bits_of(type) / 4;
  auto address = reinterpret_cast<std::intptr_t>(matrix.data);
  if (address == 0) reject("{}.data is null", name);
  if (const wavemm_opencl_buffer* place = buffer_of(matrix)) {
    if (place->buffer == nullptr) reject("{}.data has a null buffer", name);
    if (place->offset > kMaxBytes) reject("{}.data has an offset past 2^56 bytes", name);
    address = static_cast<std::intptr_t>(place->offset);
  }
  const int alignment = is_indirect(matrix) ? sizeof(void*) : bytes_of(real_type_of(type));
  if (alignment > 1 && (address & (alignment - 1)) != 0) {
    reject("{}.data is not aligned to its {}-byte elements", name, alignment);
  }
  check_leading_dimension(matrix, name);

  Footprint footprint{.first = address << 1, .element_size = size};
  double total = size;
  const auto axis = [&](std::int64_t count, std::int64_t stride) -> Axis {
    if (count == 1) return {};
    total *= static_cast<double>(count);
    const double span = static_cast<double>(count) * static_cast<double>(stride) * size;
    if (std::abs(span) > 2 * kMaxBytes || total > 2 * kMaxBytes) {
      reject("the sizes or strides of {} overflow: it would span more than 2^56 bytes", name);
    }
    if (stride < 0) footprint.first += (count - 1) * stride * size;
    return {.stride = std::abs(stride) * size, .steps = count - 1};
  };
  footprint.axes = {axis(matrix.cols, matrix.col_stride), axis(matrix.rows, matrix.row_stride),
                    axis(matrix.batches, matrix.batch_stride)};
  if (is_indirect(matrix)) footprint.axes[2] = {};
  return footprint;
}

inline Operand operand_of(const wavemm_matrix& matrix) {
  const Type type = type_of_matrix(matrix);
  const bool indirect = is_indirect(matrix);
  const wavemm_opencl_buffer* place = buffer_of(matrix);
  return {.data = place != nullptr ? place->buffer : const_cast<void*>(matrix.data),
          .type = type,
          .row_stride = matrix.rows == 1 ? 0 : matrix.row_stride,
          .col_stride = matrix.cols == 1 ? 0 : matrix.col_stride,
          .batch_stride = matrix.batches == 1 ? 0
                          : indirect          ? 1
                                              : matrix.batch_stride,
          .conjugate = (matrix.flags & WAVEMM_CONJUGATE) != 0 && is_complex(type),
          .indirect = indirect,
          .buffer = place != nullptr,
          .offset =
              place != nullptr ? static_cast<std::int64_t>(place->offset * 8 / bits_of(type)) : 0};
}

/// The elements that a call writes.
class Written {
 public:
  explicit Written(const wavemm_matrix& d, const char* name = "d")
      : d_(d), name_(name), footprint_(footprint_of(d, name)) {
    if (provably_overlaps_itself(footprint_)) {
      reject("elements of {} share memory: row_stride is {}, col_stride {} and batch_stride {}",
             name, d.row_stride, d.col_stride, d.batch_stride);
    }
  }

  void check_apart(const wavemm_matrix& input, const char* name) const {
    const Footprint read = footprint_of(input, name);
    const wavemm_opencl_buffer *of_d = buffer_of(d_), *of_input = buffer_of(input);
    if ((of_d == nullptr) != (of_input == nullptr)) {
      reject("only one of {} and {} has the flag WAVEMM_OPENCL_BUFFER", name_, name);
    }
    if (of_d != nullptr && of_d->buffer != of_input->buffer) return;
    const bool overlap = is_indirect(d_) || is_indirect(input) ? d_.data == input.data
                                                               : provably_overlap(footprint_, read);
    if (overlap) reject("{} shares elements with {}", name_, name);
  }

 private:
  const wavemm_matrix& d_;
  const char* name_;
  Footprint footprint_;
};

}  // namespace wavemm
