#include "bench/input/steps.hpp"

#include <algorithm>

#include "bench/input/names.hpp"
#include "core/formatted.hpp"
#include "core/number.hpp"

namespace wavemm::bench {
namespace {

using harness::ScaleBlock;
using harness::Type;

/// The first of each is its name. The vendors' GELU is the one by tanh.
constexpr auto kActivations =
    std::to_array<Choice<wavemm_activation>>({{"none", WAVEMM_NO_ACTIVATION},
                                              {"relu", WAVEMM_RELU},
                                              {"gelu", WAVEMM_GELU_TANH},
                                              {"gelu_erf", WAVEMM_GELU},
                                              {"swish", WAVEMM_SILU},
                                              {"clamp", WAVEMM_CLAMP},
                                              {"gelu_tanh", WAVEMM_GELU_TANH},
                                              {"silu", WAVEMM_SILU},
                                              {"0", WAVEMM_NO_ACTIVATION}});
constexpr auto kGroupings = std::to_array<Choice<wavemm_grouping>>(
    {{"none", WAVEMM_NO_GROUPS}, {"n", WAVEMM_GROUPS_ALONG_M}, {"k", WAVEMM_GROUPS_ALONG_K}});
constexpr auto kBiasSides = std::to_array<Choice<bool>>({{"m", false}, {"n", true}});

bool is_one_of(const std::string& text, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, text) > 0;
}

std::optional<ScaleBlock> read_scales(const Reader& read, const char* key,
                                      KeysAndValues& unsupported) {
  const std::string text = lower_case(read.text(key));
  if (read.is_off(*find_key(key))) return {};
  if (is_one_of(text, {"s", "1", "scalar", "true"})) return ScaleBlock{};
  if (is_one_of(text, {"v", "2", "vector"})) return ScaleBlock{.lines = 1};
  // The vendors' other modes have scales of 8 bits.
  if (text.starts_with('b') || parse_number<int>(text).value_or(0) > 2) {
    unsupported.emplace_back(key, read.text(key));
    return {};
  }
  const std::vector<std::string_view> sizes = split(text, 'x');
  const ScaleBlock block{parse_number<std::int64_t>(sizes.front()).value_or(-1),
                         parse_number<std::int64_t>(sizes.back()).value_or(-1)};
  if (sizes.size() != 2 || block.lines < 0 || block.k < 0)
    read.refuse(key, "s, v, or a block such as 1x128");
  return block;
}

std::string text_of(const ScaleBlock& block) {
  return block.k != 0 || block.lines > 1 ? formatted("{}x{}", block.lines, block.k)
         : block.lines == 1              ? "v"
                                         : "s";
}

}  // namespace

harness::Steps read_steps(const Reader& read, Type d, KeysAndValues& unsupported) {
  const auto type_or_default = [&](const char* key) {
    const Type usual = facts(d).bytes > 1 ? d : facts(d).fp8() ? Type::bf16 : Type::f32;
    return lower_case(read.text(key)) == "default" ? usual : read_type(read, key, usual);
  };
  harness::Steps steps{
      .activation = read.choice("activation_type", wavemm_activation{}, kActivations),
      .gated = read.flag("gated"),
      .amax = read.flag("amaxD"),
      .a_scales = read_scales(read, "scaleB", unsupported),
      .b_scales = read_scales(read, "scaleA", unsupported),
      .zeros = read.flag("zero_points"),
      .grouping = read.choice("groups", wavemm_grouping{}, kGroupings),
      .invariant = read.flag("batch_invariant")};
  if (read.flag("bias_vector")) {
    steps.bias = type_or_default("bias_type");
    steps.bias_along_m = read.choice("bias_along", false, kBiasSides);
  }
  if (read.flag("use_e")) steps.before = type_or_default("aux_type");
  if (steps.activation == WAVEMM_CLAMP) {
    steps.clamp_min = read.number("activation_arg1", 0);
    steps.clamp_max = read.number("activation_arg2", 6);
  }
  // It is the slope inside swish's sigmoid. Logs have 0 for none.
  if (const double slope = steps.activation == WAVEMM_SILU ? read.number("activation_arg1", 1) : 1;
      slope != 0 && slope != 1) {
    unsupported.emplace_back("activation_arg1", read.text("activation_arg1"));
  }
  const std::optional<ScaleBlock> of_d = read_scales(read, "scaleD", unsupported);
  steps.scale = of_d == ScaleBlock{};
  if (of_d && !steps.scale) unsupported.emplace_back("scaleD", read.text("scaleD"));
  if (steps.zeros && !steps.b_scales) read.refuse("zero_points", "off, since there is no scaleA");
  return steps;
}

KeysAndValues keys_of(const harness::Steps& steps) {
  KeysAndValues keys;
  const auto add = [&](const char* key, const auto& value, bool wanted) {
    if (wanted) keys.emplace_back(key, fmt::to_string(value));
  };
  add("bias_vector", 1, steps.bias.has_value());
  add("bias_type", flag_name(steps.bias.value_or(Type::f32)), steps.bias.has_value());
  add("bias_along", 'n', steps.bias_along_m);
  add("activation_type",
      std::ranges::find(kActivations, steps.activation, &Choice<wavemm_activation>::value)->name,
      steps.activation != WAVEMM_NO_ACTIVATION);
  add("activation_arg1", steps.clamp_min, steps.activation == WAVEMM_CLAMP);
  add("activation_arg2", steps.clamp_max, steps.activation == WAVEMM_CLAMP);
  add("gated", 1, steps.gated);
  add("use_e", 1, steps.before.has_value());
  add("aux_type", flag_name(steps.before.value_or(Type::f32)), steps.before.has_value());
  add("scaleA", text_of(steps.b_scales.value_or(ScaleBlock{})), steps.b_scales.has_value());
  add("scaleB", text_of(steps.a_scales.value_or(ScaleBlock{})), steps.a_scales.has_value());
  add("scaleD", 's', steps.scale);
  add("amaxD", 1, steps.amax);
  add("zero_points", 1, steps.zeros);
  add("groups", kGroupings.at(steps.grouping).name, steps.grouping != WAVEMM_NO_GROUPS);
  add("batch_invariant", 1, steps.invariant);
  return keys;
}

}  // namespace wavemm::bench
