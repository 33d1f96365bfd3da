#include "cpu/weights.hpp"

#include <algorithm>
#include <array>

#include "core/fusion_arguments.hpp"
#include "cpu/loop_nest.hpp"

namespace wavemm::cpu {
namespace {

/// The columns of a part of B.
class Lines {
 public:
  Lines(const Problem& problem, const Part& part)
      : integers_(matrix_at(problem.b, part.batch, part.row, part.col)),
        part_(part),
        block_(problem.fused().b_scales.k_block),
        in_first_group_(block_ - part.row % block_),
        factors_(dequantizer_of(problem)) {}

  WeightLine operator[](Index j) const {
    const auto& [scales, zeros] = factors_;
    const int bits = bits_of(integers_.type);
    return {.integers = static_cast<const std::uint8_t*>(integers_.data),
            .first = integers_.offset + j * integers_.col_stride,
            .stride = integers_.row_stride,
            .count = part_.rows,
            .bits = bits,
            .sign = integers_.type == Type::u8 ? 0 : 1U << (bits - 1),
            .in_first_group = in_first_group_,
            .in_each_group = block_,
            .scales = static_cast<const std::uint16_t*>(scales.values.data) +
                      scales.index(part_.batch, part_.col + j, part_.row),
            .scale_stride = scales.values.col_stride,
            .zeros = static_cast<const std::uint8_t*>(zeros.values.data),
            .first_zero = zeros.skipped + zeros.index(part_.batch, part_.col + j, part_.row),
            .zero_stride = zeros.values.col_stride};
  }

 private:
  Operand integers_;
  Part part_;
  Index block_, in_first_group_;
  kernels::Dequantizer factors_;
};

}  // namespace

Operand dequantize(const Machine& machine, const Problem& problem, const Part& part, void* memory) {
  const Lines lines(problem, part);
  for (Index j = 0; j < part.cols; ++j) {
    WeightLine line = lines[j];
    line.numbers = static_cast<std::uint16_t*>(memory) + j * part.rows;
    machine.isa[problem.a.type].dequantize(line);
  }
  return {memory, problem.a.type, 1, part.rows};
}

bool reads_weights_in_place(const Machine& machine, const Problem& p) {
  if (!p.has_integer_weights() || p.fused().invariant) return false;
  // Each four rows convert the weights again, which wider vectors do sooner.
  if (2 * p.m > machine.isa[p.a.type].lanes) return false;
  const Index batch_stride = p.b.indirect ? 0 : p.b.batch_stride;
  const bool starts_on_bytes =
      p.b.type != Type::i4 || (p.b.offset | p.b.col_stride | batch_stride) % 2 == 0;
  return starts_on_bytes && p.a.col_stride == 1 && p.b.row_stride == 1 &&
         (p.k | p.fused().b_scales.k_block) % kWeightUnit == 0;
}

void multiply_weights(const Machine& machine, const Problem& p, const Part& part, void* sums) {
  constexpr Index kLongestChain = 256;
  const Routines& routines = machine.isa[p.a.type];
  const Index depth = kLongestChain * routines.lanes;
  const Matrix d{sums, part.cols, 1};
  std::array<WeightLine, kMostColsInPlace> columns;
  for (Index first = 0; first < p.k; first += depth) {
    const Index k = std::min(depth, p.k - first);
    const Lines lines(p, {part.batch, first, part.col, 1, k, part.cols});
    for (Index j = 0; j < part.cols; ++j) columns[j] = lines[j];
    const Matrix a{matrix_at(p.a, part.batch, part.row, first).data, p.a.row_stride, 1};
    const Matrix b{nullptr, 1, p.b.col_stride};
    routines.multiply_weights({part.rows, part.cols, k, a, b, first > 0 ? d : Matrix{}, d},
                              columns.data());
  }
}

}  // namespace wavemm::cpu
