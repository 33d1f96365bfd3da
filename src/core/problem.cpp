#include "core/problem.hpp"

#include <cstdlib>

#include "core/error.hpp"
#include "core/overlap.hpp"

namespace wavemm {
namespace {

// Far past any memory, and small enough that sums of a few extents cannot overflow.
constexpr std::int64_t kMaxBytes = std::int64_t{1} << 56;

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> message, Args&&... args) {
  fail(WAVEMM_INVALID_ARGUMENT, message, std::forward<Args>(args)...);
}

bool is_type(wavemm_type type) { return type >= 1 && type <= std::ssize(kTypes); }

void check_fields(const wavemm_matrix& matrix, char name) {
  if (!is_type(matrix.type)) {
    reject("{}.type is {}, which is not a wavemm_type", name, matrix.type);
  }
  if (matrix.flags != 0) reject("{}.flags is {}, but must be 0", name, matrix.flags);
  if (matrix.rows < 0) reject("{}.rows is negative ({})", name, matrix.rows);
  if (matrix.cols < 0) reject("{}.cols is negative ({})", name, matrix.cols);
  if (matrix.batches < 0) reject("{}.batches is negative ({})", name, matrix.batches);
}

void check_input(const wavemm_matrix& matrix, char name, std::int64_t rows, std::int64_t cols,
                 std::int64_t batches) {
  check_fields(matrix, name);
  if (matrix.rows != rows || matrix.cols != cols) {
    reject("{} is {}x{}, but the other operands need it to be {}x{}", name, matrix.rows,
           matrix.cols, rows, cols);
  }
  if (matrix.batches != 1 && matrix.batches != batches) {
    reject("{}.batches is {}, but must be 1 or equal d.batches ({})", name, matrix.batches,
           batches);
  }
}

Type type_of_matrix(const wavemm_matrix& matrix) { return static_cast<Type>(matrix.type); }

void check_types(Type a, Type b, Type c, Type d) {
  if (a != b)
    fail(WAVEMM_UNSUPPORTED, "a.type ({}) and b.type ({}) differ", name_of(a), name_of(b));
  if (c != d)
    fail(WAVEMM_UNSUPPORTED, "c.type ({}) and d.type ({}) differ", name_of(c), name_of(d));
  if ((a == Type::f64) != (d == Type::f64)) {
    fail(WAVEMM_UNSUPPORTED, "a.type is {} and d.type is {}, but f64 mixes with no other type",
         name_of(a), name_of(d));
  }
}

bool permits_narrow_sums(wavemm_type sum_type, Type input) {
  const Type wide = input == Type::f64 ? Type::f64 : Type::f32;
  if (sum_type == 0 || sum_type == static_cast<wavemm_type>(wide)) return false;
  if (sum_type == static_cast<wavemm_type>(input)) return true;
  if (!is_type(sum_type)) reject("sum_type is {}, which is not a wavemm_type", sum_type);
  fail(WAVEMM_UNSUPPORTED, "sum_type is {}, but products of {} are summed in {}{}",
       name_of(static_cast<Type>(sum_type)), name_of(input), name_of(wide),
       input == wide ? "" : fmt::format(" or {}", name_of(input)));
}

// A leading dimension shorter than the line it steps over is almost always a slip, even on an
// input. A stride of 0 is a broadcast, and is meant.
void check_leading_dimension(const wavemm_matrix& matrix, char name) {
  if (matrix.rows == 1 || matrix.cols == 1) return;
  if (matrix.col_stride == 1 && matrix.row_stride > 0 && matrix.row_stride < matrix.cols) {
    reject("{}.row_stride (ld) is {}, less than its {} columns", name, matrix.row_stride,
           matrix.cols);
  }
  if (matrix.row_stride == 1 && matrix.col_stride > 0 && matrix.col_stride < matrix.rows) {
    reject("{}.col_stride (ld) is {}, less than its {} rows", name, matrix.col_stride, matrix.rows);
  }
}

/// The memory of a matrix that is not empty and will be accessed.
Footprint footprint_of(const wavemm_matrix& matrix, char name) {
  const int bytes = bytes_of(type_of_matrix(matrix));
  const auto address = reinterpret_cast<std::intptr_t>(matrix.data);
  if (address == 0) reject("{}.data is null", name);
  if ((address & (bytes - 1)) != 0) {
    reject("{}.data is not aligned to its {}-byte elements", name, bytes);
  }
  check_leading_dimension(matrix, name);

  Footprint footprint{.first = address, .element_bytes = bytes};
  double total_bytes = bytes;
  const auto axis = [&](std::int64_t size, std::int64_t stride) -> Axis {
    if (size == 1) return {};
    total_bytes *= static_cast<double>(size);
    const double span = static_cast<double>(size) * static_cast<double>(stride) * bytes;
    if (std::abs(span) > kMaxBytes || total_bytes > kMaxBytes) {
      reject("the sizes or strides of {} overflow: it would span more than 2^56 bytes", name);
    }
    if (stride < 0) footprint.first += (size - 1) * stride * bytes;
    return {.stride = std::abs(stride) * bytes, .steps = size - 1};
  };
  footprint.axes = {axis(matrix.cols, matrix.col_stride), axis(matrix.rows, matrix.row_stride),
                    axis(matrix.batches, matrix.batch_stride)};
  return footprint;
}

Operand operand_of(const wavemm_matrix& matrix) {
  return {.data = const_cast<void*>(matrix.data),
          .type = type_of_matrix(matrix),
          .row_stride = matrix.rows == 1 ? 0 : matrix.row_stride,
          .col_stride = matrix.cols == 1 ? 0 : matrix.col_stride,
          .batch_stride = matrix.batches == 1 ? 0 : matrix.batch_stride};
}

Operand input_apart_from(const Footprint& output, const wavemm_matrix& matrix, char name) {
  if (provably_overlap(output, footprint_of(matrix, name))) {
    reject("d shares elements with {}", name);
  }
  return operand_of(matrix);
}

std::string to_string(const Operand& operand) {
  return fmt::format("{}({},{},{})", name_of(operand.type), operand.row_stride, operand.col_stride,
                     operand.batch_stride);
}

}  // namespace

Problem checked(const wavemm_problem& arguments) {
  const auto& [size, a, b, c, d, alpha, beta, sum_type] = arguments;
  check_fields(d, 'd');
  check_input(a, 'a', d.rows, a.cols, d.batches);
  check_input(b, 'b', a.cols, d.cols, d.batches);
  if (beta != 0) check_input(c, 'c', d.rows, d.cols, d.batches);
  const Type input = type_of_matrix(a);
  const Type output = type_of_matrix(d);
  check_types(input, type_of_matrix(b), beta != 0 ? type_of_matrix(c) : output, output);

  const std::int64_t k = alpha == 0 ? 0 : a.cols;
  Problem problem{.m = d.rows,
                  .n = d.cols,
                  .k = k,
                  .batches = d.batches,
                  .a = {.type = input},
                  .b = {.type = input},
                  .c = {.type = output},
                  .d = {.type = output},
                  .alpha = k == 0 ? 0 : alpha,
                  .beta = beta,
                  .narrow_sums = permits_narrow_sums(sum_type, input)};
  if (problem.empty()) return problem;

  const Footprint written = footprint_of(d, 'd');
  if (provably_overlaps_itself(written)) {
    reject("elements of d share memory: row_stride is {}, col_stride {} and batch_stride {}",
           d.row_stride, d.col_stride, d.batch_stride);
  }
  problem.d = operand_of(d);
  if (k > 0) {
    problem.a = input_apart_from(written, a, 'a');
    problem.b = input_apart_from(written, b, 'b');
  }
  if (beta != 0) {
    problem.c = operand_of(c) == problem.d ? problem.d : input_apart_from(written, c, 'c');
  }
  return problem;
}

Problem normalised(const Problem& problem) {
  const bool denser_along_m =
      problem.m > 1 &&
      (problem.n == 1 || std::abs(problem.d.row_stride) < std::abs(problem.d.col_stride));
  return denser_along_m ? problem.transposed() : problem;
}

std::string to_string(const Problem& problem) {
  return fmt::format(
      "m={} n={} k={} batches={} alpha={} beta={} a={} b={} c={} d={}{}", problem.m, problem.n,
      problem.k, problem.batches, problem.alpha, problem.beta, to_string(problem.a),
      to_string(problem.b), to_string(problem.c), to_string(problem.d),
      problem.narrow_sums ? fmt::format(" sum_type={}", name_of(problem.a.type)) : "");
}

}  // namespace wavemm
