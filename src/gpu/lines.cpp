#include "gpu/lines.hpp"

#include <cstdlib>

namespace wavemm::gpu {
namespace {

constexpr std::int64_t kAlignment = 16;
constexpr std::int64_t kMaxStrideBytes = std::int64_t{1} << 40;

/// The operand's rows, of whole elements.
Lines rows_of(const Problem& problem, const Operand& operand, std::int64_t count,
              std::int64_t length, bool along_k) {
  return {operand, length, count, operand.batch_stride == 0 ? 1 : problem.batches, along_k};
}

Lines in_real_numbers(Lines lines) {
  Operand& operand = lines.operand;
  if (!is_complex(operand.type)) return lines;
  operand.type = real_type_of(operand.type);
  operand.row_stride *= 2;
  operand.col_stride = lines.length == 1 || operand.col_stride == 1 ? 1 : 2 * operand.col_stride;
  operand.batch_stride *= operand.indirect ? 1 : 2;
  operand.offset *= 2;
  lines.length *= 2;
  return lines;
}

/// `operand` has `extent` rows, and k along them.
Lines denser_lines(const Problem& problem, const Operand& operand, std::int64_t extent) {
  const Lines along_k = rows_of(problem, operand, extent, problem.k, true);
  if (along_k.mappable()) return along_k;
  const Lines across_k = rows_of(problem, operand.transposed(), problem.k, extent, false);
  return across_k.mappable() || along_k.denser_across() ? across_k : along_k;
}

Lines lines_of_input(const Problem& problem, const Operand& operand, std::int64_t extent,
                     bool must_be_along_k) {
  return must_be_along_k || is_complex(operand.type)
             ? in_real_numbers(rows_of(problem, operand, extent, problem.k, true))
             : denser_lines(problem, operand, extent);
}

}  // namespace

bool Lines::mappable() const {
  const int bytes = bytes_of(operand.type);
  const auto fits = [&](std::int64_t size, std::int64_t stride) {
    return size == 1 ||
           (stride > 0 && stride * bytes % kAlignment == 0 && stride * bytes < kMaxStrideBytes);
  };
  return bytes > 0 && !operand.indirect &&
         reinterpret_cast<std::uintptr_t>(operand.data) % kAlignment == 0 &&
         (length == 1 || operand.col_stride == 1) && fits(count, operand.row_stride) &&
         (count == 1 || operand.row_stride >= length) && fits(batches, operand.batch_stride);
}

bool Lines::denser_across() const {
  return operand.row_stride != 0 &&
         (operand.col_stride == 0 || std::abs(operand.row_stride) < std::abs(operand.col_stride));
}

Lines Lines::packed(Type type, std::int64_t new_length) const {
  const std::int64_t stride = packed_stride(type, new_length);
  return {{nullptr, type, stride, 1, batches == 1 ? 0 : stride * count},
          new_length,
          count,
          batches,
          along_k};
}

Lines lines_of_a(const Problem& problem, bool along_k) {
  return lines_of_input(problem, problem.a, problem.m, along_k);
}

Lines lines_of_b(const Problem& problem, bool along_k) {
  Lines lines = lines_of_input(problem, problem.b.transposed(),
                               problem.fused().up_offset + problem.n, along_k);
  if (is_complex(problem.b.type)) lines.count *= 2;  // See kernels::Reader.
  return lines;
}

Lines lines_across_k(const Problem& problem, bool of_b) {
  return rows_of(problem, of_b ? problem.b : problem.a.transposed(), problem.k,
                 of_b ? problem.n : problem.m, false);
}

Lines lines_of_result(const Problem& problem, const Operand& c_or_d) {
  return in_real_numbers(rows_of(problem, c_or_d, problem.m, problem.n, false));
}

Lines whole_lines(const Problem& problem, bool of_b) {
  return of_b ? denser_lines(problem, problem.b.transposed(), problem.n)
              : denser_lines(problem, problem.a, problem.m);
}

kernels::Strided strided(const Operand& operand) {
  return {operand.data,         operand.row_stride, operand.col_stride,
          operand.batch_stride, operand.offset,     operand.indirect};
}

}  // namespace wavemm::gpu
