#include "core/fusion.hpp"

#include <utility>

#include "core/formatted.hpp"

namespace wavemm {
namespace {

/// "f32:1x128", by lines and k. A 0 stands for all.
std::string to_string(const Scales& scales) {
  return formatted("{}:{}x{}", name_of(scales.values.type), scales.line_block % Scales::kWhole,
                   scales.k_block % Scales::kWhole);
}

}  // namespace

std::shared_ptr<const Fusion> Fusion::transposed() const {
  auto turned = std::make_shared<Fusion>(*this);
  turned->bias = bias.transposed();
  turned->before = before.transposed();
  std::swap(turned->a_scales, turned->b_scales);
  return turned;
}

void Fusion::move_to(std::int64_t batch, std::int64_t row, std::int64_t col) {
  for (Operand* x : {&bias, &before, &gates}) *x = x->from(batch, row, col);
  for (Operand* x : {&a_scales.values, &b_scales.values, &zeros}) *x = x->from(batch, 0, 0);
  a_scales.first_line += row;
  b_scales.first_line += col;
}

std::string to_string(const Fusion& f) {
  std::string text;
  const auto add = [&](bool wanted, const char* key, const auto& value) {
    if (wanted) text += formatted(" {}={}", key, value);
  };
  add(f.bias.given(), "bias",
      formatted("{}:{}", name_of(f.bias.type), f.bias.row_stride != 0 ? 'm' : 'n'));
  add(f.activation != WAVEMM_NO_ACTIVATION, "activation", kActivationNames.at(f.activation));
  add(f.gated(), "gated", 1);
  add(f.before.given(), "before", name_of(f.before.type));
  add(f.scale != nullptr, "scale", 1);
  add(f.amax != nullptr, "amax", 1);
  add(f.a_scales.given(), "a_scales", to_string(f.a_scales));
  add(f.b_scales.given(), "b_scales", to_string(f.b_scales));
  add(f.zeros.given(), "b_zeros", 1);
  add(f.grouped(), "groups", f.grouping == WAVEMM_GROUPS_ALONG_M ? 'm' : 'k');
  add(f.invariant, "batch_invariant", 1);
  return text;
}

}  // namespace wavemm
