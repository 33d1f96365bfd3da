#include "core/fusion_arguments.hpp"

namespace wavemm {
namespace {

using kernels::Divisor;
using kernels::Steps;
using kernels::u32;

static_assert(static_cast<int>(kernels::Activation::clamp) == WAVEMM_CLAMP);

kernels::Extra extra(const Operand& x) {
  return {x.data, x.row_stride, x.col_stride, x.batch_stride};
}

/// `values` are the scales' own, or of their shape.
kernels::Blocks blocks(const Scales& scales, const Operand& values) {
  if (!values.given()) return {};
  return {extra(values), Divisor::of(static_cast<u32>(scales.line_block)),
          Divisor::of(static_cast<u32>(scales.k_block)), static_cast<u32>(scales.first_line),
          static_cast<u32>(values.offset)};
}

}  // namespace

kernels::Rounding rounding_to(Type type) {
  using enum kernels::Rounding;
  return type == Type::f16 ? to_f16 : type == Type::bf16 ? to_bf16 : none;
}

Steps steps_of(const Problem& problem) {
  if (!problem.fusion) return {};
  const Fusion& f = *problem.fusion;
  const auto step_if = [](bool wanted, u32 step) { return wanted ? step : 0; };
  const bool scales_last = !problem.scales_blocks();
  return {step_if(scales_last && f.a_scales.given(), Steps::kRowScales) |
          step_if(scales_last && f.b_scales.given() && !problem.has_integer_weights(),
                  Steps::kColScales) |
          step_if(f.bias.given(), f.bias.row_stride != 0 ? Steps::kRowBias : Steps::kColBias) |
          step_if(f.before.given(), Steps::kBefore) | step_if(f.gates.given(), Steps::kGates) |
          step_if(f.amax != nullptr, Steps::kAmax) | step_if(f.scale != nullptr, Steps::kScale) |
          f.activation * Steps::kActivationUnit};
}

kernels::Fusion fusion_arguments(const Problem& problem) {
  if (!problem.fusion) return {};
  const Fusion& f = *problem.fusion;
  // A kernel takes the least block along k of the two.
  const auto scales = [](const Scales& of) {
    kernels::Blocks made = blocks(of, of.values);
    if (!of.given()) made.depth = Divisor::of(static_cast<u32>(Scales::kWhole));
    return made;
  };
  return {.steps = steps_of(problem),
          .bias_type = rounding_to(f.bias.type),
          .before_type = rounding_to(f.before.type),
          .bias = extra(f.bias),
          .before = extra(f.before),
          .gates = extra(f.gates),
          .a_scales = scales(f.a_scales),
          .b_scales = scales(f.b_scales),
          .clamp_min = f.clamp_min,
          .clamp_max = f.clamp_max,
          .scale = f.scale,
          .amax = reinterpret_cast<u32*>(f.amax),
          .up_offset = static_cast<u32>(f.up_offset)};
}

kernels::Dequantizer dequantizer_of(const Problem& problem) {
  if (!problem.has_integer_weights()) return {};
  const Fusion& f = problem.fused();
  return {blocks(f.b_scales, f.b_scales.values), blocks(f.b_scales, f.zeros)};
}

}  // namespace wavemm
