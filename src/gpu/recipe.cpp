#include "gpu/recipe.hpp"

#include <cmath>

#include "core/fusion_arguments.hpp"
#include "gpu/context.hpp"

namespace wavemm::gpu {
namespace {

Type multiplied_type(const Target& target, const Problem& problem, const Plan& plan, Type given) {
  if (plan.parts != 0) return Type::bf16;
  if (plan.is_small()) return given;
  if (given == Type::i4) return Type::i8;
  const auto has_unit = [&](Type type) { return plan.fma == 0 && target.has_matrix_unit(type); };
  if (is_fp8(given)) {
    // NVIDIA's units keep few bits of fp8 sums, and only the hopper kernel makes up for that. From
    // sm_90 to sm_119, mma.sync would convert them at each use, and spill registers.
    const bool is_native = target.number < 90 || target.number >= 120;
    const bool suits = !target.is_nvidia() || plan.kernel == Kernel::hopper ||
                       (problem.math == Math::fast_sums && is_native);
    if (has_unit(given) && suits) return given;
    return target.flushes_subnormals() ? Type::bf16 : Type::f16;
  }
  return problem.math == Math::tf32 && has_unit(Type::tf32) ? Type::tf32 : real_type_of(given);
}

}  // namespace

Product::Product(const Target& target, const Problem& problem, const Plan& plan)
    : a(multiplied_type(target, problem, plan, problem.a.type)),
      b(problem.has_integer_weights() ? a : multiplied_type(target, problem, plan, problem.b.type)),
      planes(plan.parts == 0                 ? 1
             : plan.kernel == Kernel::hopper ? 3
                                             : 6),
      n(plan.gated != 0 ? 2 * problem.n : problem.n),
      k(problem.k),
      is_elaborate(problem.scales_blocks() || (plan.gather != 0 && problem.has_integer_weights())) {
  if (is_complex(problem.a.type) && !is_complex(a)) {
    n *= 2;
    k *= 2;
  }
  if (planes > 1) k = planes * round_up(k, kernels::HopperShape::kStep);
}

Recipe::Recipe(const Target& target, const Problem& problem, const Plan& plan)
    : Product(target, problem, plan), d(lines_of_result(problem, problem.d)) {
  const bool hopper = plan.kernel == Kernel::hopper;
  const bool loads_wide = hopper || (plan.kernel == Kernel::tiled && plan.gather == 0);
  // Matrix units transpose only 16-bit elements. tiled's small tiles have the registers for tf32.
  const bool slow_to_turn = bytes() == 1 || (a == Type::tf32 && (hopper || plan.tile_m > 64));
  const bool along_k = loads_wide && (planes > 1 || slow_to_turn);
  const wavemm_grouping grouping = problem.fused().grouping;
  // A group starts anywhere, and a wide load may not.
  const bool across_k = loads_wide && grouping == WAVEMM_GROUPS_ALONG_K;
  given = {across_k
               ? lines_across_k(problem, false)
               : lines_of_a(problem, along_k || (loads_wide && grouping == WAVEMM_GROUPS_ALONG_M)),
           across_k ? lines_across_k(problem, true)
                    : lines_of_b(problem, along_k || (loads_wide && problem.has_integer_weights())),
           lines_of_result(problem, problem.c)};
  read = given;
  if (!loads_wide) return;

  for (const auto& [i, type] : {std::pair{0, a}, {1, b}}) {
    const Lines& lines = given[i];
    const Type stored = type == Type::tf32 ? Type::f32 : type;
    const bool converted = lines.operand.type != stored || (i == 1 && is_complex(problem.b.type));
    // tiled's loads of 16 bytes must not pass the end of a line.
    const bool ragged = !hopper && lines.length * bytes() % 16 != 0;
    packed[i] = converted || ragged || !lines.mappable();
    if (packed[i]) read[i] = lines.packed(stored, lines.along_k ? k : lines.length);
  }
  // A split that proves inexact is done again, from the old C.
  const bool overwritten = planes > 1 && problem.c == problem.d;
  packed[2] = problem.reads_c() && (overwritten || (hopper && !given[2].mappable()));
  if (packed[2]) read[2] = given[2].packed(d.operand.type, n);
}

std::int64_t Recipe::scratch_for(std::size_t input) const {
  return packed[input] ? round_up(read[input].bytes(), kScratchAlignment) : 0;
}

kernels::Factor factor_of(const Problem& problem, const Operand& rows) {
  constexpr unsigned kPlain = 0b0010, kImaginaryOfA = 0b1010, kImaginaryOfB = 0b0110;
  const unsigned negated = kPlain ^ (problem.a.conjugate ? kImaginaryOfA : 0) ^
                           (problem.b.conjugate ? kImaginaryOfB : 0);
  return {strided(rows), negated, static_cast<kernels::u32>(problem.fused().up_offset),
          dequantizer_of(problem)};
}

bool has_short_scales(const Problem& problem) {
  const auto is_short = [&](const Operand& values, const Scales& scales, std::int64_t lines) {
    const auto reach = [](std::int64_t count, std::int64_t stride) {
      return std::abs(static_cast<double>(count) * static_cast<double>(stride));
    };
    return reach(ceil_div(scales.first_line + lines, scales.line_block), values.row_stride) +
               reach(ceil_div(problem.k, scales.k_block), values.col_stride) +
               reach(problem.batches, values.batch_stride) <
           0x1p31;
  };
  const Fusion& f = problem.fused();
  return is_short(f.a_scales.values, f.a_scales, problem.m) &&
         is_short(f.b_scales.values, f.b_scales, problem.n) &&
         is_short(f.zeros, f.b_scales, problem.n);
}

kernels::Output output_of(const Problem& problem, const Lines& c, void* partials) {
  const Lines d = lines_of_result(problem, problem.d);
  return {.c = strided(c.operand),
          .d = strided(d.operand),
          .m = d.count,
          .n = d.length,
          .alpha = problem.alpha,
          .beta = problem.beta,
          .alpha_imag = problem.alpha_imag,
          .beta_imag = problem.beta_imag,
          .partials = partials,
          .rounding = rounding_to(problem.d.type),
          .fusion = fusion_arguments(problem)};
}

}  // namespace wavemm::gpu
