// Compiles every target's default kernels, but for hopper, through the library's own path.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <limits>
#include <set>
#include <span>

#include "gpu/code_object.hpp"
#include "gpu/planner.hpp"
#include "gpu/program.hpp"
#include "tests/gpu/disassembly.hpp"
#include "tests/gpu/needs.hpp"
#include "tests/gpu/problems.hpp"

namespace wavemm::gpu {
namespace {

/// From the vendors' manuals. Empty for plain multiply-adds.
std::string intended_instruction(const Target& target, const KernelSpec& kernel) {
  const bool multiplies =
      kernel.kind == KernelSpec::Kind::tiled || kernel.kind == KernelSpec::Kind::self_check;
  if (!multiplies || kernel.fma || target.family == Family::plain) return "";
  const std::string input(name_of(kernel.input));
  const bool half = bytes_of(kernel.input) == 2;
  if (kernel.input == Type::tf32) return "v_mfma_f32_16x16x8_xf32";
  if (is_fp8(kernel.input)) {
    const std::string types = kernel.input == Type::e4m3 ? "fp8_fp8" : "bf8_bf8";
    return (target.is_rdna() ? "v_wmma_f32_16x16x16_" : "v_mfma_f32_16x16x32_") + types;
  }
  if (is_integer(kernel.input)) {
    if (target.is_rdna()) return "v_wmma_i32_16x16x16_iu8";
    return target.number < 0x942    ? "v_mfma_i32_16x16x16i8"
           : target.number == 0x942 ? "v_mfma_i32_16x16x32_i8"
                                    : "v_mfma_i32_16x16x64_i8";
  }
  if (target.is_rdna())
    return half ? fmt::format("v_wmma_{}_16x16x16_{}", name_of(kernel.sum), input) : "";
  const char* gap = target.number >= 0x942 ? "_" : "";
  if (input == "f64" && target.number == 0x908) return "";
  if (!half) return fmt::format("v_mfma_{0}_16x16x4{1}{0}", input, gap);
  if (input == "bf16" && target.number == 0x908) return "v_mfma_f32_16x16x8bf16";
  if (input == "bf16" && target.number == 0x90a) return "v_mfma_f32_16x16x16bf16_1k";
  return fmt::format("v_mfma_f32_16x16x{}{}{}", target.number == 0x950 ? 32 : 16, gap, input);
}

struct Way {
  wavemm_type type;
  bool narrow_sums = false;
  wavemm_math math = WAVEMM_MATH_DEFAULT;
};

constexpr std::array kMainWays{Way{WAVEMM_F16}, Way{WAVEMM_BF16}, Way{WAVEMM_F32}, Way{WAVEMM_F64}};
constexpr std::array kOtherWays{Way{WAVEMM_F16, true},
                                Way{WAVEMM_BF16, true},
                                Way{WAVEMM_I8},
                                Way{WAVEMM_U8},
                                Way{WAVEMM_I4},
                                Way{WAVEMM_E4M3},
                                Way{WAVEMM_E5M2, false, WAVEMM_MATH_FAST_SUMS},
                                Way{WAVEMM_F32, false, WAVEMM_MATH_TF32},
                                Way{WAVEMM_F32, false, WAVEMM_MATH_SPLIT},
                                Way{WAVEMM_C32},
                                Way{WAVEMM_C64}};

std::vector<unsigned> one_layout(unsigned turn) { return {turn % 4}; }

class OnTarget : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    need_compiler(GetParam());
    try {
      if (!target.is_nvidia()) (void)Workshop().run({kObjdump, "--version"});
    } catch (const Error& error) {
      skip_or_fail("WAVEMM_REQUIRE_HIP", error.what());
    }
  }

  void add_kernels(std::set<KernelSpec>& kernels, const Problem& problem, int most_plans) const {
    if (const auto check = self_check_kernel(target, problem)) kernels.insert(*check);
    for (const Plan& plan : ranked_plans(facts, problem)) {
      if (plan.kernel != Kernel::tiled || most_plans-- <= 0) continue;
      for (const KernelSpec& kernel : Program(facts, problem, plan).kernels())
        kernels.insert(kernel);
    }
  }

  /// Of all the plans that are offered, with packing and splitting. `layouts` gives those that each
  /// way takes, as bits of orders_of().
  template <class Layouts>
  [[nodiscard]] std::set<KernelSpec> listed_kernels(std::span<const Way> ways,
                                                    Layouts layouts) const {
    std::set<KernelSpec> kernels;
    for (const auto& [type, narrow, math] : ways) {
      for (const unsigned layout : layouts(turn + type)) {
        Problem problem = packed_problem(333, 555, 7777, orders_of(layout | 4), type, 1, math);
        problem.narrow_sums = narrow;
        add_kernels(kernels, problem, std::numeric_limits<int>::max());
      }
    }
    return kernels;
  }

  void expect_good_code(const std::set<KernelSpec>& kernels) const {
    for (const KernelSpec& kernel : kernels) {
      SCOPED_TRACE(kernel.name());
      const auto [code, log] = compiler_for(target).compile(kernel.source(), target);
      EXPECT_THAT(log, testing::Not(testing::HasSubstr("warning")));
      const Usage usage = usage_of(code, kernel.name());
      EXPECT_EQ(usage.scratch_bytes, 0);
      EXPECT_LE(usage.static_shared_bytes + kernel.shared_bytes(), target.shared_bytes_per_block);
      if (target.is_nvidia()) continue;

      std::set<std::string> found;
      for (const Instruction& instruction : disassemble(code)) {
        if (instruction.name.starts_with("v_wmma") || instruction.name.starts_with("v_mfma")) {
          found.insert(instruction.name);
        }
      }
      EXPECT_EQ(fmt::to_string(fmt::join(found, " ")), intended_instruction(target, kernel));
    }
  }

  const Target target = Target::parse(GetParam());
  const Facts facts = Facts::typical(target);
  const unsigned turn = target.number + target.wave_size / 32;  ///< Varies among targets.
};

class TiledCompiles : public OnTarget {};
class SlowTiledCompiles : public OnTarget {};

TEST_P(TiledCompiles, TheDefaultsOfEachMainTypeWithNoScratch) {
  std::set<KernelSpec> kernels;
  for (const Way& way : kMainWays) {
    const Orders orders = orders_of((turn + way.type) % 4 | 4);
    add_kernels(kernels, packed_problem(4096, 4096, 4096, orders, way.type), 1);
  }
  // The kernels that pack and reduce differ little within a family, and the slow tests have all.
  if (std::set<std::string>{"gfx942", "gfx1100", "gfx1201", "sm_80"}.contains(GetParam()))
    add_kernels(kernels, packed_problem(333, 555, 7777, orders_of(turn % 4 | 4), WAVEMM_F16), 1);
  expect_good_code(kernels);
}

TEST_P(SlowTiledCompiles, EachMainTypeInEveryLayoutWithNoScratch) {
  expect_good_code(listed_kernels(kMainWays, [](unsigned) { return std::array{0U, 1U, 2U, 3U}; }));
}

TEST_P(SlowTiledCompiles, EachOtherTypeInOneLayoutWithNoScratch) {
  expect_good_code(listed_kernels(kOtherWays, one_layout));
}

INSTANTIATE_TEST_SUITE_P(, TiledCompiles, testing::ValuesIn(every_arch()), arch_as_test_name);
INSTANTIATE_TEST_SUITE_P(, SlowTiledCompiles, testing::ValuesIn(every_arch()), arch_as_test_name);

bool awaits_global_loads(const Instruction& instruction) {
  return instruction.name.starts_with("s_wait_loadcnt") ||
         (instruction.name == "s_waitcnt" &&
          instruction.operands.find("vmcnt") != std::string::npos);
}

/// One turn of the loop, with a letter for each run of global loads, WMMAs, or waits for such
/// loads.
std::string outline_of(const std::vector<Instruction>& loop) {
  std::string outline;
  for (const Instruction& instruction : loop) {
    if (instruction.name.starts_with("global_load"))
      outline += instruction.name == "global_load_b128" ? 'L' : 'l';
    if (instruction.name.starts_with("v_wmma")) outline += 'M';
    if (awaits_global_loads(instruction)) outline += 'W';
  }
  outline.erase(std::ranges::unique(outline).begin(), outline.end());
  return outline;
}

class RdnaLoopCompiles : public OnTarget {};

TEST_P(RdnaLoopCompiles, ToWmmasThatHideWideLoadsWithRoomForTwoBlocks) {
  for (unsigned layout = 0; layout < 8; ++layout) {
    const Problem problem = packed_problem(4096, 4096, 4096, orders_of(layout), WAVEMM_F16);
    const KernelSpec kernel = Program(facts, problem, ranked_plans(facts, problem)[0]).kernels()[0];
    SCOPED_TRACE(kernel.name());
    const std::string code = compiler_for(target).compile(kernel.source(), target).code;
    const std::vector<Instruction> loop = loop_with(disassemble(code), "global_load", "v_wmma");

    EXPECT_EQ(outline_of(loop), "LMW");
    const auto wmmas = std::ranges::count(loop, "v_wmma_f32_16x16x16_f16", &Instruction::name);
    EXPECT_GE(wmmas, 4 * 4 * kernel.tile_k / 16);
    EXPECT_GE(std::min(kernel.tile_m / kernel.waves_m, kernel.tile_n / kernel.waves_n), 4 * 16);

    // A WGP is four SIMDs, and these chips give a wave its registers 24 at a time.
    const Usage usage = usage_of(code, kernel.name());
    const std::int64_t waves_per_simd = ceil_div(2 * kernel.waves_m * kernel.waves_n, 4);
    EXPECT_LE(waves_per_simd * round_up(usage.vector_registers, 24), 1536);
    EXPECT_LE(2 * (usage.static_shared_bytes + kernel.shared_bytes()), 128 << 10);
  }
}

INSTANTIATE_TEST_SUITE_P(, RdnaLoopCompiles, testing::Values("gfx1100", "gfx1201"),
                         arch_as_test_name);

}  // namespace
}  // namespace wavemm::gpu
