#include "core/problem.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "core/formatted.hpp"
#include "core/fusion_checks.hpp"
#include "core/matrix_checks.hpp"

namespace wavemm {
namespace {

bool is_small_integer(Type type) { return is_integer(type) && type != Type::i32; }

bool can_hold_sums(Type d, Type input) {
  using enum Type;
  if (wide_sum_of(input) == f32) return wide_sum_of(d) == f32;
  if (is_integer(input)) return d != i4 && (is_integer(d) || d == f32 || d == f16 || d == bf16);
  return d == input;
}

void check_types(Type a, Type b, Type c, Type d) {
  const bool mix = (is_fp8(a) && is_fp8(b)) ||
                   ((is_small_integer(a) || bytes_of(a) == 2) && is_small_integer(b));
  if (a != b && !mix) {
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
       can_be_narrow ? formatted(" or {}", name_of(input)) : "");
}

Math math_for(wavemm_math math, Type input) {
  if (math == WAVEMM_MATH_DEFAULT) return Math::standard;
  if (math < 0 || math > WAVEMM_MATH_FAST_SUMS)
    reject("math is {}, which is not a wavemm_math", math);
  const bool applies =
      math == WAVEMM_MATH_FAST_SUMS ? is_fp8(input) : real_type_of(input) == Type::f32;
  return applies ? static_cast<Math>(math) : Math::standard;
}

std::string scalar_text(double real, double imag) {
  return imag == 0 ? fmt::to_string(real) : formatted("{}{:+}i", real, imag);
}

}  // namespace

Problem checked(const wavemm_problem& arguments) {
  const wavemm_matrix &a = arguments.a, &b = arguments.b, &c = arguments.c, &d = arguments.d;
  const bool reads_c = arguments.beta != 0 || arguments.beta_imag != 0;
  const bool fused = has_fusion(arguments);
  check_fields(d, "d");
  const Sizes sizes = fused ? fused_sizes(arguments) : Sizes{d.cols, d.batches, d.batches};
  check_input(a, "a", d.rows, a.cols, sizes.a_batches);
  check_input(b, "b", a.cols, sizes.b_cols, sizes.b_batches);
  if (reads_c) check_input(c, "c", d.rows, d.cols, d.batches);
  const Type input = type_of_matrix(a);
  const Type output = type_of_matrix(d);
  check_types(input, type_of_matrix(b), reads_c ? type_of_matrix(c) : output, output);
  check_scalar("alpha", arguments.alpha, arguments.alpha_imag, output);
  check_scalar("beta", arguments.beta, arguments.beta_imag, output);

  Problem problem = unchecked(arguments);
  if (fused || problem.has_integer_weights()) add_fusion(arguments, problem);
  if (problem.empty()) return problem;

  const Written written(d);
  if (problem.k > 0) {
    written.check_apart(a, "a");
    written.check_apart(b, "b");
  }
  if (reads_c && problem.c != problem.d) written.check_apart(c, "c");
  return problem;
}

Problem unchecked(const wavemm_problem& arguments) {
  const wavemm_matrix &a = arguments.a, &b = arguments.b, &c = arguments.c, &d = arguments.d;
  const std::int64_t k = arguments.alpha == 0 && arguments.alpha_imag == 0 ? 0 : a.cols;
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
          .c = operand_if(arguments.beta != 0 || arguments.beta_imag != 0, c, d.type),
          .d = operand_if(true, d, d.type),
          .alpha = k == 0 ? 0 : arguments.alpha,
          .beta = arguments.beta,
          .alpha_imag = k == 0 ? 0 : arguments.alpha_imag,
          .beta_imag = arguments.beta_imag,
          .narrow_sums = permits_narrow_sums(arguments.sum_type, type_of_matrix(a)),
          .math = math_for(arguments.math, type_of_matrix(a))};
}

Problem part_of(const Problem& problem, const Part& part) {
  const auto move = [&](Fusion& fusion) { fusion.move_to(part.batch, part.row, part.col); };
  Problem p = problem.fusion ? problem.with_fusion(move) : problem;
  p.m = part.rows;
  p.n = part.cols;
  p.batches = part.batches;
  p.a = p.a.from(part.batch, part.row, 0);
  p.b = p.b.from(part.batch, 0, part.col);
  p.c = p.c.from(part.batch, part.row, part.col);
  p.d = p.d.from(part.batch, part.row, part.col);
  return p;
}

Problem typical_group(const Problem& problem) {
  Problem typical = problem;
  if (!problem.fused().grouped()) return typical;
  // Groups are uneven, and each leaves part of a tile empty.
  std::int64_t& size = problem.fusion->grouping == WAVEMM_GROUPS_ALONG_M ? typical.m : typical.k;
  size = std::min(size, ceil_div(size + size / 4, problem.batches));
  return typical;
}

wavemm_matrix packed_layout(const wavemm_matrix& operand, wavemm_side side) {
  if (side != WAVEMM_SIDE_A && side != WAVEMM_SIDE_B) {
    reject("side is {}, which is not a wavemm_side", side);
  }
  const bool is_a = side == WAVEMM_SIDE_A;
  check_fields(operand, is_a ? "a" : "b");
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
  Written(whole).check_apart(operand, is_a ? "a" : "b");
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
  return denser_along_m && !problem.is_oriented() ? problem.transposed() : problem;
}

void for_each_operand(const Problem& p, const std::function<void(const NamedOperand&)>& visit) {
  const auto offer = [&](const NamedOperand& named) {
    if (named.operand.given()) visit(named);
  };
  const Fusion& f = p.fused();
  const std::int64_t z_cols = f.up_offset + p.n;
  offer({"d", p.d, p.m, p.n, true});
  offer({"a", p.a, p.m, p.k});
  offer({"b", p.b, p.k, z_cols});
  offer({"c", p.c, p.m, p.n});
  if (!p.fusion) return;
  const auto offer_blocks = [&](const char* name, const Operand& x, const Scales& scales,
                                std::int64_t lines) {
    offer({name, x, ceil_div(lines, scales.line_block), ceil_div(p.k, scales.k_block)});
  };
  offer({"epilogue.bias", f.bias, p.m, z_cols});
  offer({"epilogue.before", f.before, p.m, z_cols, true});
  offer({"epilogue.scale", {const_cast<float*>(f.scale)}, 1, 1});
  offer({"epilogue.amax", {f.amax}, 1, 1, true});
  offer_blocks("a_scales.values", f.a_scales.values, f.a_scales, p.m);
  offer_blocks("b_scales.values", f.b_scales.values, f.b_scales, z_cols);
  offer_blocks("b_zeros", f.zeros, f.b_scales, z_cols);
  offer({"groups.ends", {const_cast<std::int32_t*>(f.ends), Type::i32, 0, 0, 1}, 1, 1});
}

std::string to_string(const Problem& problem) {
  constexpr std::array kMathFields{"", " math=plain", " math=split", " math=tf32",
                                   " math=fast_sums"};
  return formatted("m={} n={} k={} batches={} alpha={} beta={} a={} b={} c={} d={}{}{}{}",
                   problem.m, problem.n, problem.k, problem.batches,
                   scalar_text(problem.alpha, problem.alpha_imag),
                   scalar_text(problem.beta, problem.beta_imag), to_string(problem.a),
                   to_string(problem.b), to_string(problem.c), to_string(problem.d),
                   problem.narrow_sums ? formatted(" sum_type={}", name_of(problem.a.type)) : "",
                   kMathFields[static_cast<int>(problem.math)],
                   problem.fusion ? to_string(*problem.fusion) : "");
}

}  // namespace wavemm
