#include "gpu/lines.hpp"

#include <cstdlib>

namespace wavemm::gpu {
namespace {

constexpr std::int64_t kAlignment = 16;
constexpr std::int64_t kCacheLine = 128;
constexpr std::int64_t kMaxStrideBytes = std::int64_t{1} << 40;

std::int64_t batches_of(const Problem& problem, const Operand& operand) {
  return operand.batch_stride == 0 ? 1 : problem.batches;
}

/// `operand` has `extent` rows, and k along them.
Lines lines_of_input(const Problem& problem, const Operand& operand, std::int64_t extent) {
  const std::int64_t batches = batches_of(problem, operand);
  const Lines along_k{operand, problem.k, extent, batches, true};
  const Lines across_k{operand.transposed(), extent, problem.k, batches, false};
  if (along_k.mappable()) return along_k;
  if (across_k.mappable()) return across_k;
  const bool denser_across_k =
      operand.row_stride != 0 &&
      (operand.col_stride == 0 || std::abs(operand.row_stride) < std::abs(operand.col_stride));
  return denser_across_k ? across_k : along_k;
}

}  // namespace

bool Lines::mappable() const {
  const int bytes = bytes_of(operand.type);
  const auto fits = [&](std::int64_t size, std::int64_t stride) {
    return size == 1 ||
           (stride > 0 && stride * bytes % kAlignment == 0 && stride * bytes < kMaxStrideBytes);
  };
  return reinterpret_cast<std::uintptr_t>(operand.data) % kAlignment == 0 &&
         (length == 1 || operand.col_stride == 1) && fits(count, operand.row_stride) &&
         fits(batches, operand.batch_stride);
}

Lines Lines::packed(void* data) const {
  const int bytes = bytes_of(operand.type);
  // Lines that start on a cache line load faster, which is worth the padding unless they are short.
  const std::int64_t alignment = length * bytes > 4 * kCacheLine ? kCacheLine : kAlignment;
  const std::int64_t stride = round_up(length, alignment / bytes);
  return {{data, operand.type, stride, 1, batches == 1 ? 0 : stride * count}, length, count, batches, along_k};
}

std::int64_t Lines::packed_bytes() const {
  return packed(nullptr).operand.row_stride * count * batches * bytes_of(operand.type);
}

Lines lines_of_a(const Problem& problem) { return lines_of_input(problem, problem.a, problem.m); }

Lines lines_of_b(const Problem& problem) {
  return lines_of_input(problem, problem.b.transposed(), problem.n);
}

Lines lines_of_result(const Problem& problem, const Operand& c_or_d) {
  return {c_or_d, problem.n, problem.m, batches_of(problem, c_or_d), false};
}

Inputs inputs_of(const Problem& problem) {
  return {lines_of_a(problem), lines_of_b(problem), lines_of_result(problem, problem.c)};
}

std::array<bool, 3> packed_by(const Plan& plan, const Inputs& inputs) {
  const auto& [a, b, c] = inputs;
  const auto for_hopper = [](const Lines& input) {
    return input.operand.data != nullptr && !input.mappable();
  };
  if (plan.kernel == Kernel::hopper) return {for_hopper(a), for_hopper(b), for_hopper(c)};
  if (plan.gather != 0) return {};
  // A load of 16 bytes must not pass the end of a line.
  const auto for_tiled = [&](const Lines& input) {
    return for_hopper(input) || input.length * bytes_of(input.operand.type) % kAlignment != 0;
  };
  return {for_tiled(a), for_tiled(b), false};
}

}  // namespace wavemm::gpu
