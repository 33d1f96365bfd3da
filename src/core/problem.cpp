#include "core/problem.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>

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

bool is_type(wavemm_type type) { return type >= 1 && type <= WAVEMM_C64; }

bool is_indirect(const wavemm_matrix& matrix) { return (matrix.flags & WAVEMM_POINTER_ARRAY) != 0; }

/// Null unless the matrix is in one.
const wavemm_opencl_buffer* buffer_of(const wavemm_matrix& matrix) {
  const bool is_in_one = (matrix.flags & WAVEMM_OPENCL_BUFFER) != 0;
  return is_in_one ? static_cast<const wavemm_opencl_buffer*>(matrix.data) : nullptr;
}

void check_flags(const wavemm_matrix& matrix, char name) {
  if (matrix.flags > (WAVEMM_CONJUGATE | WAVEMM_POINTER_ARRAY | WAVEMM_OPENCL_BUFFER)) {
    reject("{}.flags is {}, which has a bit that is no flag", name, matrix.flags);
  }
  if ((matrix.flags & WAVEMM_CONJUGATE) != 0 && name != 'a' && name != 'b') {
    reject("{}.flags has WAVEMM_CONJUGATE, which is only for a and b", name);
  }
  if (is_indirect(matrix) && matrix.batch_stride != 0) {
    reject("{}.batch_stride is {}, but must be 0 for an array of pointers", name,
           matrix.batch_stride);
  }
}

void check_fields(const wavemm_matrix& matrix, char name) {
  if (!is_type(matrix.type)) {
    reject("{}.type is {}, which is not a wavemm_type", name, matrix.type);
  }
  if (matrix.flags != 0) check_flags(matrix, name);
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

bool is_small_integer(Type type) { return is_integer(type) && type != Type::i32; }

bool can_hold_sums(Type d, Type input) {
  using enum Type;
  if (wide_sum_of(input) == f32) return wide_sum_of(d) == f32;
  if (is_integer(input)) return d != i4 && (is_integer(d) || d == f32 || d == f16 || d == bf16);
  return d == input;
}

void check_types(Type a, Type b, Type c, Type d) {
  if (a != b && !(is_fp8(a) && is_fp8(b)) && !(is_small_integer(a) && is_small_integer(b))) {
    fail(WAVEMM_UNSUPPORTED, "a.type ({}) and b.type ({}) differ, as only fp8 or integer types may",
         name_of(a), name_of(b));
  }
  if (a == Type::i32) fail(WAVEMM_UNSUPPORTED, "a.type is i32, which is only for c and d");
  if (c != d)
    fail(WAVEMM_UNSUPPORTED, "c.type ({}) and d.type ({}) differ", name_of(c), name_of(d));
  if (!can_hold_sums(d, a)) {
    fail(WAVEMM_UNSUPPORTED, "a.type is {}, whose products cannot be stored in d.type {}",
         name_of(a), name_of(d));
  }
}

void check_scalar(const char* name, double real, double imag, Type d) {
  if (imag != 0 && !is_complex(d)) {
    reject("{}_imag is {}, but d.type is {}, which is not complex", name, imag, name_of(d));
  }
  using Limits = std::numeric_limits<std::int32_t>;
  if (d == Type::i32 &&
      (real != std::trunc(real) || real < Limits::min() || real > Limits::max())) {
    reject("{} is {}, but must be a 32-bit integer, since d.type is i32", name, real);
  }
}

bool permits_narrow_sums(wavemm_type sum_type, Type input) {
  const Type wide = wide_sum_of(input);
  const bool can_be_narrow = bytes_of(input) == 2;
  if (sum_type == 0 || sum_type == static_cast<wavemm_type>(wide)) return false;
  if (can_be_narrow && sum_type == static_cast<wavemm_type>(input)) return true;
  if (!is_type(sum_type)) reject("sum_type is {}, which is not a wavemm_type", sum_type);
  fail(WAVEMM_UNSUPPORTED, "sum_type is {}, but products of {} are summed in {}{}",
       name_of(static_cast<Type>(sum_type)), name_of(input), name_of(wide),
       can_be_narrow ? fmt::format(" or {}", name_of(input)) : "");
}

Math math_for(wavemm_math math, Type input) {
  if (math == WAVEMM_MATH_DEFAULT) return Math::standard;
  if (math < 0 || math > WAVEMM_MATH_FAST_SUMS)
    reject("math is {}, which is not a wavemm_math", math);
  const bool applies =
      math == WAVEMM_MATH_FAST_SUMS ? is_fp8(input) : real_type_of(input) == Type::f32;
  return applies ? static_cast<Math>(math) : Math::standard;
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

/// The memory of a matrix that is not empty and will be accessed, in half bytes for the sake of i4.
/// For an array of pointers it is that of one matrix, as if it lay where the array does.
Footprint footprint_of(const wavemm_matrix& matrix, char name) {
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

Operand operand_of(const wavemm_matrix& matrix) {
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
              place != nullptr ? static_cast<std::int64_t>(place->offset) * 8 / bits_of(type) : 0};
}

/// The elements that a call writes.
class Written {
 public:
  explicit Written(const wavemm_matrix& d) : d_(d), footprint_(footprint_of(d, 'd')) {
    if (provably_overlaps_itself(footprint_)) {
      reject("elements of d share memory: row_stride is {}, col_stride {} and batch_stride {}",
             d.row_stride, d.col_stride, d.batch_stride);
    }
  }

  void check_apart(const wavemm_matrix& input, char name) const {
    const Footprint read = footprint_of(input, name);
    const wavemm_opencl_buffer *of_d = buffer_of(d_), *of_input = buffer_of(input);
    if ((of_d == nullptr) != (of_input == nullptr)) {
      reject("only one of d and {} has the flag WAVEMM_OPENCL_BUFFER", name);
    }
    if (of_d != nullptr && of_d->buffer != of_input->buffer) return;
    const bool overlap = is_indirect(d_) || is_indirect(input) ? d_.data == input.data
                                                               : provably_overlap(footprint_, read);
    if (overlap) reject("d shares elements with {}", name);
  }

 private:
  const wavemm_matrix& d_;
  Footprint footprint_;
};

std::string to_string(const Operand& operand) {
  return fmt::format("{}({},{},{}){}", name_of(operand.type), operand.row_stride,
                     operand.col_stride,
                     operand.indirect ? "pointers" : fmt::to_string(operand.batch_stride),
                     operand.conjugate ? "*" : "");
}

std::string scalar_text(double real, double imag) {
  return imag == 0 ? fmt::to_string(real) : fmt::format("{}{:+}i", real, imag);
}

}  // namespace

Problem checked(const wavemm_problem& arguments) {
  const auto& [size, a, b, c, d, alpha, beta, sum_type, math, alpha_imag, beta_imag] = arguments;
  const bool reads_c = beta != 0 || beta_imag != 0;
  check_fields(d, 'd');
  check_input(a, 'a', d.rows, a.cols, d.batches);
  check_input(b, 'b', a.cols, d.cols, d.batches);
  if (reads_c) check_input(c, 'c', d.rows, d.cols, d.batches);
  const Type input = type_of_matrix(a);
  const Type output = type_of_matrix(d);
  check_types(input, type_of_matrix(b), reads_c ? type_of_matrix(c) : output, output);
  check_scalar("alpha", alpha, alpha_imag, output);
  check_scalar("beta", beta, beta_imag, output);

  const Problem problem = unchecked(arguments);
  if (problem.empty()) return problem;

  const Written written(d);
  if (problem.k > 0) {
    written.check_apart(a, 'a');
    written.check_apart(b, 'b');
  }
  if (reads_c && problem.c != problem.d) written.check_apart(c, 'c');
  return problem;
}

Problem unchecked(const wavemm_problem& arguments) {
  const auto& [size, a, b, c, d, alpha, beta, sum_type, math, alpha_imag, beta_imag] = arguments;
  const std::int64_t k = alpha == 0 && alpha_imag == 0 ? 0 : a.cols;
  const bool writes = d.rows != 0 && d.cols != 0 && d.batches != 0;
  const auto operand_if = [&](bool is_used, const wavemm_matrix& matrix, wavemm_type type) {
    return is_used && writes ? operand_of(matrix) : Operand{.type = static_cast<Type>(type)};
  };
  return {.m = d.rows,
          .n = d.cols,
          .k = k,
          .batches = d.batches,
          .a = operand_if(k > 0, a, a.type),
          .b = operand_if(k > 0, b, b.type),
          .c = operand_if(beta != 0 || beta_imag != 0, c, d.type),
          .d = operand_if(true, d, d.type),
          .alpha = k == 0 ? 0 : alpha,
          .beta = beta,
          .alpha_imag = k == 0 ? 0 : alpha_imag,
          .beta_imag = beta_imag,
          .narrow_sums = permits_narrow_sums(sum_type, type_of_matrix(a)),
          .math = math_for(math, type_of_matrix(a))};
}

Operand Operand::from(std::int64_t batch, std::int64_t row, std::int64_t col) const {
  Operand moved = *this;
  if (data == nullptr) return moved;
  moved.offset += row * row_stride + col * col_stride;
  if (indirect) {
    moved.data = static_cast<void**>(data) + batch * batch_stride;
    return moved;
  }
  const std::int64_t bits = (moved.offset + batch * batch_stride) * bits_of(type);
  moved.data = static_cast<char*>(data) + (bits >> 3);
  moved.offset = (bits & 7) / 4;
  return moved;
}

Problem part_of(const Problem& problem, const Part& part) {
  Problem p = problem;
  p.m = part.rows;
  p.n = part.cols;
  p.batches = part.batches;
  p.a = p.a.from(part.batch, part.row, 0);
  p.b = p.b.from(part.batch, 0, part.col);
  p.c = p.c.from(part.batch, part.row, part.col);
  p.d = p.d.from(part.batch, part.row, part.col);
  return p;
}

wavemm_matrix packed_layout(const wavemm_matrix& operand, wavemm_side side) {
  if (side != WAVEMM_SIDE_A && side != WAVEMM_SIDE_B) {
    reject("side is {}, which is not a wavemm_side", side);
  }
  const bool is_a = side == WAVEMM_SIDE_A;
  check_fields(operand, is_a ? 'a' : 'b');
  const Type given = type_of_matrix(operand);
  if ((operand.flags & WAVEMM_OPENCL_BUFFER) != 0) {
    fail(WAVEMM_UNSUPPORTED, "an OpenCL buffer cannot be packed, and would gain nothing");
  }
  if (given == Type::i32) fail(WAVEMM_UNSUPPORTED, "the type is i32, which is only for c and d");
  const Type type = given == Type::i4 ? Type::i8 : given;
  const std::int64_t lines = is_a ? operand.rows : operand.cols;
  const std::int64_t k = is_a ? operand.cols : operand.rows;
  const auto at_least_one = [](std::int64_t size) {
    return std::max(static_cast<double>(size), 1.0);
  };
  if (at_least_one(lines) * at_least_one(k) * at_least_one(operand.batches) * 16 > kMaxBytes) {
    reject("the operand's sizes overflow: it has more than 2^52 elements");
  }
  const std::int64_t stride = packed_stride(type, k);
  return {.type = static_cast<wavemm_type>(type),
          .flags = operand.flags & WAVEMM_CONJUGATE,
          .rows = operand.rows,
          .cols = operand.cols,
          .batches = operand.batches,
          .row_stride = is_a ? stride : 1,
          .col_stride = is_a ? 1 : stride,
          .batch_stride = lines * stride};
}

Problem checked_copy(const wavemm_matrix& operand, wavemm_side side, const wavemm_matrix& packed) {
  const bool is_a = side == WAVEMM_SIDE_A;
  const std::int64_t stride = is_a ? packed.row_stride : packed.col_stride;
  wavemm_matrix whole =
      wavemm_row_major(packed.data, packed.type, is_a ? packed.rows : packed.cols, stride, stride);
  whole.batches = packed.batches;
  whole.batch_stride = packed.batch_stride;
  Problem copy{.m = whole.rows,
               .n = stride,
               .k = is_a ? packed.cols : packed.rows,
               .batches = whole.batches};
  if (copy.empty()) return copy;
  if (packed.data == nullptr || reinterpret_cast<std::uintptr_t>(packed.data) % 16 != 0) {
    reject("memory is {}, but must be an address aligned to 16 bytes", packed.data);
  }
  Written(whole).check_apart(operand, is_a ? 'a' : 'b');
  const Operand source = operand_of(operand);
  copy.a = is_a ? source : source.transposed();
  copy.b.type = source.type;
  copy.d = {const_cast<void*>(whole.data), type_of_matrix(whole), stride, 1, whole.batch_stride};
  copy.c.type = copy.d.type;
  return copy;
}

Problem normalised(const Problem& problem) {
  const bool denser_along_m =
      problem.m > 1 &&
      (problem.n == 1 || std::abs(problem.d.row_stride) < std::abs(problem.d.col_stride));
  return denser_along_m ? problem.transposed() : problem;
}

std::string to_string(const Problem& problem) {
  constexpr std::array kMathFields{"", " math=plain", " math=split", " math=tf32",
                                   " math=fast_sums"};
  return fmt::format(
      "m={} n={} k={} batches={} alpha={} beta={} a={} b={} c={} d={}{}{}", problem.m, problem.n,
      problem.k, problem.batches, scalar_text(problem.alpha, problem.alpha_imag),
      scalar_text(problem.beta, problem.beta_imag), to_string(problem.a), to_string(problem.b),
      to_string(problem.c), to_string(problem.d),
      problem.narrow_sums ? fmt::format(" sum_type={}", name_of(problem.a.type)) : "",
      kMathFields[static_cast<int>(problem.math)]);
}

}  // namespace wavemm
