#include "harness/fusion.hpp"

#include "core/types.hpp"
#include "harness/device.hpp"
#include "harness/random.hpp"

namespace wavemm::harness {
namespace {

Matrix packed(Type type, std::int64_t rows, std::int64_t cols, std::int64_t batches = 1,
              int multiple = 1) {
  const std::int64_t stride = round_up(cols, multiple);
  return {nullptr, type, rows, cols, batches, stride, 1, rows * stride};
}

/// For an operand whose rows are its lines.
Matrix blocks_of(const Matrix& operand, ScaleBlock block, Type type) {
  const auto count = [](std::int64_t size, std::int64_t each) {
    return each == 0 ? 1 : std::max<std::int64_t>(ceil_div(size, each), 1);
  };
  const std::int64_t down = count(operand.rows, block.lines), across = count(operand.cols, block.k);
  return block.lines > 1 ? packed(type, down, across, operand.batches, 4)
                         : packed(type, across, down, operand.batches).transposed();
}

std::size_t padded_bytes(const Matrix& matrix) {
  return round_up(static_cast<std::int64_t>(matrix.span_bytes()), kBufferAlignment);
}

/// From a quarter to three quarters of `most`, so that none hides a wrong sum.
void generate_factors(const Matrix& factors, std::uint64_t seed, double most) {
  for (std::int64_t i = 0; i < factors.batches * factors.rows * factors.cols; ++i) {
    const double factor = most * (0.25 + static_cast<double>(random_bits(seed, i) >> 11) * 0x1p-54);
    factors.set(i % factors.rows, i / factors.rows % factors.cols, i / factors.rows / factors.cols,
                factor);
  }
}

void generate_ends(const Matrix& ends, std::uint64_t seed, std::int64_t extent) {
  std::vector<std::int64_t> sizes(ends.cols);
  for (std::int64_t i = 0; i < extent; ++i) ++sizes[random_bits(seed, i) % sizes.size()];
  for (std::int64_t group = 0, end = 0; group < ends.cols; ++group) {
    ends.set(0, group, 0, static_cast<double>(end += sizes[group]));
  }
}

}  // namespace

Fusion::Fusion(const Steps& its_steps, const Matrix& a, const Matrix& b, const Matrix& d)
    : steps(its_steps) {
  const auto set = [&](Extra extra, const Matrix& matrix) {
    extras.at(static_cast<int>(extra)) = matrix;
  };
  const std::int64_t batches = std::max(b.batches, d.batches);
  const bool has_weights = facts(b.type).integer() && !facts(a.type).integer();
  if (steps.bias) {
    set(Extra::bias, steps.bias_along_m ? packed(*steps.bias, a.rows, 1)
                                        : packed(*steps.bias, 1, b.cols,
                                                 steps.grouping != WAVEMM_NO_GROUPS ? batches : 1));
  }
  if (steps.before) set(Extra::before, packed(*steps.before, a.rows, b.cols, d.batches));
  if (steps.scale) set(Extra::scale, packed(Type::f32, 1, 1));
  if (steps.amax) set(Extra::amax, packed(Type::f32, 1, 1));
  if (steps.a_scales) set(Extra::a_scales, blocks_of(a, *steps.a_scales, Type::f32));
  if (steps.b_scales) {
    set(Extra::b_scales,
        blocks_of(b.transposed(), *steps.b_scales, has_weights ? a.type : Type::f32).transposed());
    if (steps.zeros)
      set(Extra::zeros, blocks_of(b.transposed(), *steps.b_scales, b.type).transposed());
  }
  if (steps.grouping != WAVEMM_NO_GROUPS) set(Extra::ends, packed(Type::i32, 1, batches));
}

Fusion Fusion::placed_at(void* memory) const {
  Fusion placed = *this;
  auto next = reinterpret_cast<std::uintptr_t>(memory);
  for (Matrix& extra : placed.extras) {
    extra.data = reinterpret_cast<void*>(next);
    next += padded_bytes(extra);
  }
  return placed;
}

std::size_t Fusion::bytes() const {
  std::size_t total = 0;
  for (const Matrix& extra : extras) total += padded_bytes(extra);
  return total;
}

void Fusion::generate(std::uint64_t seed, std::int64_t extent) const {
  const Fusion& self = *this;
  if (has(Extra::bias)) harness::generate(self[Extra::bias], Distribution::normal, seed);
  if (has(Extra::zeros)) harness::generate(self[Extra::zeros], Distribution::normal, seed + 1);
  generate_factors(self[Extra::scale], seed + 2, 1);
  generate_factors(self[Extra::a_scales], seed + 3, 0.25);
  generate_factors(self[Extra::b_scales], seed + 4, 0.25);
  if (has(Extra::amax)) fill(self[Extra::amax], 0);
  if (has(Extra::ends)) generate_ends(self[Extra::ends], seed + 5, extent);
}

void Fusion::describe_in(wavemm_problem& problem) const {
  const Fusion& self = *this;
  const auto matrix = [&](Extra extra) { return has(extra) ? self[extra].api() : wavemm_matrix{}; };
  const auto number = [&](Extra extra) {
    return has(extra) ? static_cast<float*>(self[extra].data) : nullptr;
  };
  problem.epilogue = {matrix(Extra::bias),  steps.activation,   steps.gated ? 1 : 0,
                      steps.clamp_min,      steps.clamp_max,    matrix(Extra::before),
                      number(Extra::scale), number(Extra::amax)};
  const ScaleBlock of_a = steps.a_scales.value_or(ScaleBlock{}),
                   of_b = steps.b_scales.value_or(ScaleBlock{});
  problem.a_scales = {matrix(Extra::a_scales), of_a.lines, of_a.k};
  problem.b_scales = {matrix(Extra::b_scales), of_b.k, of_b.lines};
  problem.b_zeros = matrix(Extra::zeros);
  problem.groups = {steps.grouping, static_cast<std::int32_t>(self[Extra::ends].cols),
                    static_cast<const std::int32_t*>(self[Extra::ends].data)};
  problem.batch_invariant = steps.invariant ? 1 : 0;
}

}  // namespace wavemm::harness
