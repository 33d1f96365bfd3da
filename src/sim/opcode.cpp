#include "sim/opcode.hpp"

#include <initializer_list>
#include <optional>

#include "sim/failure.hpp"

namespace wavemm::sim {
namespace {

using detail::Element;
using detail::MatrixInstruction;

/// Removes `prefix` from `text`, if it is there.
bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

template <class T>
std::optional<T> take_one(std::string_view& text,
                          std::initializer_list<std::pair<std::string_view, T>> choices) {
  for (const auto& [prefix, value] : choices) {
    if (take(text, prefix)) return value;
  }
  return std::nullopt;
}

std::optional<Element> take_type(std::string_view& text) {
  using enum Element;
  // clang-format off
  return take_one<Element>(text, {
      {".f32", f32}, {".f16", f16}, {".bf16", bf16}, {".tf32", tf32}, {".f64", f64},
      {".s32", i32}, {".s8", i8}, {".u8", u8}, {".e4m3", e4m3}, {".e5m2", e5m2}});
  // clang-format on
}

/// The first sm that has the instruction, or 0 if none does.
int first_sm(const MatrixInstruction& instruction) {
  using enum Element;
  const auto [m, n, k, a, b, c, flags] = instruction;
  if (flags != 0 && c != i32) return 0;
  if (a == f64 && b == f64 && c == f64 && k <= 16) return m == 8 ? 80 : 90;
  if (m != 16) return 0;
  if (a == b && (k == 8 || k == 16) &&
      ((a == f16 && c == f16) || ((a == f16 || a == bf16) && c == f32))) {
    return 80;
  }
  if (a == tf32 && b == tf32 && c == f32 && k <= 8) return 80;
  if ((a == i8 || a == u8) && (b == i8 || b == u8) && c == i32 && k >= 16) return 80;
  if ((a == e4m3 || a == e5m2) && (b == e4m3 || b == e5m2) && c == f32 && k == 32) return 89;
  return 0;
}

[[noreturn]] void fail_unknown(std::string_view opcode) {
  fail(FaultKind::unsupported, "asks for '{}', which is no instruction that the simulator has",
       opcode);
}

}  // namespace

MatrixInstruction parse_mma(std::string_view opcode, int sm) {
  std::string_view rest = opcode;
  auto instruction = take_one<MatrixInstruction>(rest, {{"mma.sync.aligned.m16n8k16", {16, 8, 16}},
                                                        {"mma.sync.aligned.m16n8k32", {16, 8, 32}},
                                                        {"mma.sync.aligned.m16n8k8", {16, 8, 8}},
                                                        {"mma.sync.aligned.m16n8k4", {16, 8, 4}},
                                                        {"mma.sync.aligned.m8n8k4", {8, 8, 4}}});
  if (!instruction || !take(rest, ".row.col")) fail_unknown(opcode);
  if (take(rest, ".satfinite")) instruction->flags = detail::kClamp;
  const auto d = take_type(rest);
  const auto a = take_type(rest);
  const auto b = take_type(rest);
  const auto c = take_type(rest);
  if (!a || !b || !c || d != c || !rest.empty()) fail_unknown(opcode);
  instruction->a = *a;
  instruction->b = *b;
  instruction->c = *c;
  const int needed = first_sm(*instruction);
  if (needed == 0) fail_unknown(opcode);
  if (sm < needed) fail(FaultKind::unsupported, "'{}' needs sm_{}, not sm_{}", opcode, needed, sm);
  return *instruction;
}

MatrixLoad parse_ldmatrix(std::string_view opcode) {
  std::string_view rest = opcode;
  if (!take(rest, "ldmatrix.sync.aligned.m8n8")) fail_unknown(opcode);
  const auto count = take_one<int>(rest, {{".x4", 4}, {".x2", 2}, {".x1", 1}});
  const bool transposed = take(rest, ".trans");
  if (!count || rest != ".shared.b16") fail_unknown(opcode);
  return {*count, transposed};
}

}  // namespace wavemm::sim
