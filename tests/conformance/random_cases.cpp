#include "tests/conformance/random_cases.hpp"

#include <fmt/ranges.h>

#include <iterator>
#include <sstream>

#include "core/types.hpp"

namespace wavemm::conformance {
namespace {

using enum Type;
using harness::ScaleBlock;

Order any_order(Dice& dice) { return dice.pick({Order::row_major, Order::col_major}); }

bool has_weights(const Case& c) { return facts(c.b_type()).integer() && !facts(c.input).integer(); }

void draw_types(Case& c, Dice& dice) {
  c.input =
      dice.pick({f16, bf16, bf16, bf16, f32, f32, f64, e4m3, e4m3, e5m2, i8, u8, i4, c32, c64});
  const harness::TypeFacts& input = facts(c.input);
  if (input.fp8()) c.b_input = dice.pick({e4m3, e5m2});
  if (input.integer() || (input.bytes == 2 && dice.one_in(4))) c.b_input = dice.pick({i8, u8, i4});
  c.output = input.complex() || c.input == f64 ? c.input
             : input.integer()                 ? dice.pick({i32, i32, i32, i8, u8, f32, f16, bf16})
                                               : dice.pick({f32, f32, f16, bf16, bf16, e4m3, e5m2});
  if (dice.one_in(3)) {
    c.math = dice.pick<wavemm_math>(
        {WAVEMM_MATH_PLAIN, WAVEMM_MATH_SPLIT, WAVEMM_MATH_TF32, WAVEMM_MATH_FAST_SUMS});
  }
  for (Layout* layout : c.layouts()) layout->order = any_order(dice);
  if (has_weights(c) && !dice.one_in(4)) {
    c.a.order = Order::row_major;
    c.b.order = Order::col_major;
  }
  c.a.conjugate = input.complex() && dice.one_in(2);
  c.b.conjugate = input.complex() && dice.one_in(2);
}

void draw_epilogue(Case& c, Dice& dice) {
  harness::Steps& steps = c.steps;
  if (dice.one_in(2)) steps.bias = c.input == f64 ? f64 : dice.pick({f32, f16, bf16});
  steps.bias_along_m = steps.bias && dice.one_in(3);
  steps.activation = c.input == f64 ? dice.pick({WAVEMM_NO_ACTIVATION, WAVEMM_RELU, WAVEMM_CLAMP})
                                    : static_cast<wavemm_activation>(dice.below(WAVEMM_CLAMP + 1));
  if (steps.activation == WAVEMM_CLAMP) steps.clamp_min = -(steps.clamp_max = 1.5);
  if (c.input == f64) return;
  steps.gated = dice.one_in(4);
  if (dice.one_in(4)) steps.before = dice.pick({f32, f16, bf16});
  if (steps.before && facts(c.output).bytes > 1 && !dice.one_in(3)) steps.before = c.output;
  steps.scale = dice.one_in(4);
  steps.amax = dice.one_in(4);
}

void draw_scales(Case& c, Dice& dice) {
  harness::Steps& steps = c.steps;
  if (has_weights(c)) {
    steps.b_scales = ScaleBlock{1, dice.pick({0, 32, 64, 128, 128})};
    steps.zeros = dice.one_in(2);
    if (dice.one_in(4)) steps.a_scales = ScaleBlock{dice.pick({0, 1})};
    return;
  }
  const std::int64_t depth = facts(c.input).bits() <= 8 ? dice.pick({0, 128, 128, 256}) : 0;
  if (!dice.one_in(4)) steps.a_scales = ScaleBlock{dice.pick({0, 1, 1, 3}), depth};
  if (!dice.one_in(4)) steps.b_scales = ScaleBlock{dice.pick({0, 1, 128, 128}), depth};
}

void draw_steps(Case& c, Dice& dice) {
  const bool complex = facts(c.input).complex(), takes_steps = !complex && c.output != i32;
  if (takes_steps && dice.one_in(2)) draw_epilogue(c, dice);
  if (has_weights(c) || (takes_steps && c.input != f64 && dice.one_in(4))) draw_scales(c, dice);
  c.steps.invariant = dice.one_in(10);
  if (complex || !dice.one_in(5)) return;
  const auto along_k = [](const auto& scales) { return scales && scales->k != 0; };
  const bool cuts_k = !has_weights(c) && !along_k(c.steps.a_scales) && !along_k(c.steps.b_scales);
  c.steps.grouping = cuts_k && dice.one_in(3) ? WAVEMM_GROUPS_ALONG_K : WAVEMM_GROUPS_ALONG_M;
}

void disturb(Layout& layout, bool is_input, Dice& dice) {
  if (dice.one_in(4)) layout.ld_multiple = 1;
  if (dice.one_in(4)) layout.line_gap = dice.pick({1, 4, 8, 72});
  if (dice.one_in(6)) layout.batch_gap = dice.pick({1, 8, 4096});
  if (dice.one_in(6)) layout.offset = dice.pick({1, 2, 4, 8});
  if (dice.one_in(16)) layout.step = 2;
  for (int* sign : {&layout.row_sign, &layout.col_sign, &layout.batch_sign}) {
    if (dice.one_in(20)) *sign = is_input ? dice.pick({-1, 0}) : -1;
  }
  layout.shared = is_input && dice.one_in(6);
}

void draw_call(Case& c, Dice& dice, std::int64_t largest) {
  c.shape = {dice.extent(largest), dice.extent(largest), dice.extent(4 * largest),
             dice.pick({1, 1, 2, 5})};
  c.alpha = dice.pick({1.0, 1.0, c.output == i32 ? -2 : -0.5, 3.0});
  c.beta = c.steps.gated ? 0 : dice.pick({0.0, 0.0, 1.0, -2.0});
  c.c_is_d = dice.one_in(2);
  c.c.order = any_order(dice);
  c.reference_budget = 0x1p27;
}

void disturb_all(Case& c, Dice& dice) {
  for (Layout* layout : c.layouts()) disturb(*layout, layout != &c.d, dice);
  // Equal products round alike, and the tolerance counts on errors that do not.
  if (c.a.col_sign == 0 && c.b.row_sign == 0) c.b.row_sign = 1;
}

}  // namespace

Case random_plain_case(Dice& dice, std::int64_t largest) {
  const Cases choices = families({{}});
  Case c = choices[dice.below(std::ssize(choices))];
  draw_call(c, dice, largest);
  disturb_all(c, dice);
  if (dice.one_in(2)) transposed(c);
  return c;
}

Case random_case(Dice kind, Dice& dice, std::int64_t largest) {
  Case c;
  draw_types(c, kind);
  draw_steps(c, kind);
  draw_call(c, dice, largest);
  if (facts(c.output).complex() && dice.one_in(2)) c.alpha_imag = -(c.beta_imag = 0.5);
  if (has_weights(c) && dice.one_in(2)) c.shape.k = round_up(c.shape.k, 128);
  // More tiles than a GPU has units, so that its blocks take several.
  if (c.shape.m * c.shape.n * c.shape.k < 1 << 17 && dice.one_in(16))
    c.shape.batches = 100 + dice.below(300);
  // The fastest kernels want every operand aligned.
  if (dice.one_in(2)) return c;
  disturb_all(c, dice);
  c.extras = {.order = any_order(dice), .ld_multiple = 1, .offset = dice.pick({0, 1})};
  const bool has_pointers = c.steps.grouping == WAVEMM_NO_GROUPS && dice.one_in(8);
  for (Layout* layout : c.layouts()) {
    layout->pointers = has_pointers && dice.one_in(2);
    layout->fence = dice.pick({Fence::nan_margins, Fence::page_before, Fence::page_after});
  }
  return c;
}

std::string mutated(const std::string& plan, Dice& dice) {
  std::istringstream words(plan);
  std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
  for (std::int64_t changes = 1 + dice.below(2); changes > 0 && fields.size() > 1; --changes) {
    std::string& field = fields[1 + dice.below(std::ssize(fields) - 1)];
    const std::size_t start = field.find('=') + 1;
    const std::int64_t old = std::stoll(field.substr(start));
    const std::int64_t value = dice.pick({2 * old, old / 2, old + 1, old - 1, 1 + dice.below(9)});
    field.replace(start, std::string::npos, std::to_string(value));
  }
  return fmt::to_string(fmt::join(fields, " "));
}

}  // namespace wavemm::conformance
