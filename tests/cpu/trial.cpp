#include "tests/cpu/trial.hpp"

#include <algorithm>

namespace wavemm::cpu {
namespace {

harness::Matrix allocate(std::vector<std::byte>& memory, harness::Type type, Index rows, Index cols,
                         Index batches, Order order) {
  const Index step = order == Order::spaced ? 2 : 1;
  const harness::Matrix matrix{.type = type,
                               .rows = rows,
                               .cols = cols,
                               .batches = batches,
                               .row_stride = order == Order::columns ? 1 : step * cols,
                               .col_stride = order == Order::columns ? rows : step,
                               .batch_stride = step * rows * cols};
  memory.assign(matrix.span_bytes(), std::byte{harness::unwritten_byte(type)});
  return matrix.placed_at(memory.data());
}

}  // namespace

Trial::Trial(const Case& spec, harness::Distribution distribution) {
  const harness::Matrix d = allocate(d_, spec.output, spec.m, spec.n, spec.batches, spec.d);
  product = {
      .a = allocate(a_, spec.input, spec.m, spec.k, spec.batches, spec.a),
      .b = allocate(b_, spec.b_input.value_or(spec.input), spec.k, spec.n, spec.batches, spec.b),
      .c = d,
      .d = d,
      .alpha = spec.alpha,
      .beta = spec.beta};
  product.alpha_imag = spec.alpha_imag;
  product.beta_imag = spec.beta_imag;
  product.a.conjugate = spec.conjugates_a;
  product.b.conjugate = spec.conjugates_b;
  harness::generate(product.a, distribution, 1);
  harness::generate(product.b, distribution, 2);
  if (spec.beta != 0 || spec.beta_imag != 0) harness::generate(d, distribution, 3);
  c_ = d_;
}

void Trial::reset() { std::ranges::copy(c_, d_.begin()); }

}  // namespace wavemm::cpu
