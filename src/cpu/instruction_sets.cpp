#include "cpu/instruction_sets.hpp"

#include <algorithm>
#include <atomic>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "core/system.hpp"

namespace wavemm::cpu {
namespace {

/// Asking has a cost to the program, so only a product that would use AMX does.
bool amx_is_permitted() {
  enum class Answer : std::uint8_t { not_asked, no, yes };
  static constinit std::atomic<Answer> answer = Answer::not_asked;
  if (answer == Answer::not_asked) {
    Answer expected = Answer::not_asked;
    answer.compare_exchange_strong(expected, os::ask_for_amx() ? Answer::yes : Answer::no);
  }
  return answer == Answer::yes;
}

#ifdef __x86_64__

/// Not every compiler that builds wavemm has names for the later features.
void add_paths(std::vector<InstructionSet>& paths) {
  __builtin_cpu_init();
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  const bool f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_F16C) != 0;
  if (!f16c || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
  paths.push_back({"avx2", &kAvx2Routines});
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
      !__builtin_cpu_supports("avx512vl"))
    return;
  paths.push_back({"avx512", &kAvx512Routines});
  if (!__builtin_cpu_supports("avx512vnni")) return;
  paths.push_back({"avx512-vnni", &kAvx512Routines, nullptr, &kAvx512Dots.bytes});
  if (!__builtin_cpu_supports("avx512bf16")) return;
  paths.push_back({"avx512-bf16", &kAvx512Routines, &kAvx512Dots.bf16, &kAvx512Dots.bytes});
  constexpr unsigned kAmxBf16TileAndInt8 = 1U << 22 | 1U << 24 | 1U << 25;
  __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
  if ((edx & kAmxBf16TileAndInt8) != kAmxBf16TileAndInt8) return;
  paths.push_back({"amx", &kAvx512Routines, &kAvx512Dots.bf16, &kAvx512Dots.bytes, &kAmxDots});
}

#else

void add_paths([[maybe_unused]] std::vector<InstructionSet>& paths) {
#ifdef __aarch64__
  paths.push_back({"neon", &kNeonRoutines});
  if (!os::has(os::ArmFeature::dot_products)) return;
  paths.push_back({"neon-dot", &kNeonRoutines, nullptr, &kNeonDots.bytes});
  if (!os::has(os::ArmFeature::bf16)) return;
  paths.push_back({"neon-bf16", &kNeonRoutines, &kNeonDots.bf16, &kNeonDots.bytes});
#endif
}

#endif

}  // namespace

const Routines& InstructionSet::fastest(Type type) const {
  if (amx != nullptr && amx_is_permitted()) return type == Type::bf16 ? amx->bf16 : amx->bytes;
  const Routines* dots = type == Type::bf16 ? bf16_dots : byte_dots;
  return dots != nullptr ? *dots : (*this)[type];
}

std::vector<InstructionSet> usable_instruction_sets() {
  std::vector<InstructionSet> paths{{"portable", &kPortableRoutines}};
  add_paths(paths);
  std::ranges::reverse(paths);
  return paths;
}

}  // namespace wavemm::cpu
