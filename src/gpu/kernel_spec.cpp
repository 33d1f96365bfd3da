#include "gpu/kernel_spec.hpp"

#include <array>

#include "core/formatted.hpp"
#include "core/fusion_arguments.hpp"
#include "gpu/recipe.hpp"

namespace wavemm::gpu {
namespace {

struct Names {
  std::string_view kernel, file, type;
};

/// In the order of Kind's values.
constexpr std::array<Names, 9> kNames{{{"hopper", "hopper", "Hopper"},
                                       {"tiled", "tiled", "Tiled"},
                                       {"tiny", "small", "Small"},
                                       {"thin", "small", "Small"},
                                       {"decode", "decode", "Decode"},
                                       {"mixed", "mixed", "Mixed"},
                                       {"pack", "pack", "Pack"},
                                       {"reduce", "reduce", "Reduce"},
                                       {"self_check", "self_check", "SelfCheck"}}};

}  // namespace

std::string KernelSpec::name() const {
  std::string text = formatted("wavemm_{}", kNames[static_cast<int>(kind)].kernel);
  const auto add = [&](Type type) { text += formatted("_{}", name_of(type)); };
  if (given_a != input || given_b != input_b) {
    text += formatted("_{}_{}_as", name_of(given_a), name_of(given_b));
  }
  if (kind != Kind::reduce) add(input);
  if (input_b != input) add(input_b);
  if (planes > 1) text += formatted("x{}", planes);
  const bool by_result = kind == Kind::hopper || kind == Kind::pack;
  if (!by_result) add(sum);
  if (by_result || (result != wide_sum_of(sum) && kind != Kind::self_check)) add(result);
  if (steps != 0) text += steps == kernels::Steps::kAny ? "_fused" : formatted("_fused{:x}", steps);
  if (grouping != WAVEMM_NO_GROUPS)
    text += grouping == WAVEMM_GROUPS_ALONG_M ? "_mgroups" : "_kgroups";
  if (gates) text += "_gated";
  if (scales_blocks) text += "_blocks";
  if (zeros) text += "_zeros";
  if (tile_m == 0) return text;
  text += formatted("_{}x{}", tile_m, tile_n);
  if (kind == Kind::tiled) text += formatted("x{}_w{}x{}_s{}", tile_k, waves_m, waves_n, stages);
  if (kind == Kind::decode) text += formatted("x{}_by{}", tile_k, share_n);
  if (kind == Kind::mixed) text += formatted("_s{}_span{}", stages, scale_span);
  if (threads != 0) {
    text +=
        formatted("x{}_by{}x{}_m{}_t{}_s{}", tile_k, share_m, share_n, matrices, threads, stages);
  }
  return text + formatted("_{}{}{}{}{}{}{}", dense_k_a ? 'k' : 'm', conjugates_a ? "c" : "",
                          dense_k_b ? 'k' : 'n', conjugates_b ? "c" : "", fma ? "_fma" : "",
                          gathers ? "_gather" : "", promotes ? "_promote" : "");
}

std::string KernelSpec::source() const {
  const auto [kernel, file, type] = kNames[static_cast<int>(kind)];
  return formatted(
      R"({defines}#include "kernels/entry.cuh"
#include "kernels/{file}.cuh"
using namespace wavemm::kernels;
struct Config {{
  using Input = {input};
  using InputB = {input_b};
  using GivenA = {given_a};
  using GivenB = {given_b};
  using Sum = {sum};
  using Result = {result};
  static constexpr bool kDenseKA = {dense_k_a}, kDenseKB = {dense_k_b}, kGathers = {gathers};
  static constexpr bool kConjugatesA = {conjugates_a}, kConjugatesB = {conjugates_b};
  static constexpr int kTileM = {tile_m}, kTileN = {tile_n}, kTileK = {tile_k};
  static constexpr int kWavesM = {waves_m}, kWavesN = {waves_n}, kStages = {stages};
  static constexpr int kShareM = {share_m}, kShareN = {share_n};
  static constexpr int kMatrices = {matrices}, kThreads = {threads};
  static constexpr int kPlanes = {planes}, kScaleSpan = {scale_span};
  static constexpr bool kPromotes = {promotes}, kScalesBlocks = {scales_blocks}, kZeros = {zeros};
  static constexpr bool kGates = {gates};
  static constexpr u32 kSteps = {steps};
  static constexpr Grouping kGrouping = static_cast<Grouping>({grouping});
}};
WAVEMM_ENTRY({name}, {type}<Config>, {blocks})
)",
      fmt::arg("defines", fma ? "#define WAVEMM_WAVE_FMA\n" : ""), fmt::arg("file", file),
      fmt::arg("type", type), fmt::arg("name", name()), fmt::arg("input", name_of(input)),
      fmt::arg("input_b", name_of(input_b)), fmt::arg("given_a", name_of(given_a)),
      fmt::arg("given_b", name_of(given_b)), fmt::arg("planes", planes),
      fmt::arg("promotes", promotes), fmt::arg("sum", name_of(sum)),
      fmt::arg("result", name_of(result)), fmt::arg("dense_k_a", dense_k_a),
      fmt::arg("dense_k_b", dense_k_b), fmt::arg("conjugates_a", conjugates_a),
      fmt::arg("conjugates_b", conjugates_b), fmt::arg("gathers", gathers),
      fmt::arg("tile_m", tile_m), fmt::arg("tile_n", tile_n), fmt::arg("tile_k", tile_k),
      fmt::arg("waves_m", waves_m), fmt::arg("waves_n", waves_n), fmt::arg("stages", stages),
      fmt::arg("share_m", share_m), fmt::arg("share_n", share_n), fmt::arg("matrices", matrices),
      fmt::arg("threads", threads), fmt::arg("blocks", blocks_per_unit),
      fmt::arg("scales_blocks", scales_blocks), fmt::arg("zeros", zeros), fmt::arg("gates", gates),
      fmt::arg("scale_span", scale_span), fmt::arg("steps", steps), fmt::arg("grouping", grouping));
}

kernels::u32 steps_when_running(const Problem& problem) {
  return steps_of(problem).bits != 0 || problem.fused().gated() ? kernels::Steps::kAny : 0;
}

Type sum_of(const Target& target, const Problem& problem, Type multiplied) {
  return problem.narrow_sums && target.sums_in(multiplied) ? multiplied : wide_sum_of(multiplied);
}

std::optional<KernelSpec> self_check_kernel(const Target& target, const Problem& problem) {
  const Type multiplied = Product(target, problem, {.kernel = Kernel::tiled}).a;
  if (!target.has_matrix_unit(multiplied)) return std::nullopt;
  // Its inputs have signs.
  const Type input = multiplied == Type::u8 ? Type::i8 : multiplied;
  return KernelSpec{
      .kind = KernelSpec::Kind::self_check, .input = input, .sum = sum_of(target, problem, input)};
}

}  // namespace wavemm::gpu
