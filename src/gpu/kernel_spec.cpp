#include "gpu/kernel_spec.hpp"

#include <fmt/format.h>

#include <array>

namespace wavemm::gpu {
namespace {

struct Names {
  std::string_view file, type;
};

/// In the order of Kind's values.
constexpr std::array<Names, 5> kNames{{{"hopper", "Hopper"},
                                       {"tiled", "Tiled"},
                                       {"pack", "Pack"},
                                       {"reduce", "Reduce"},
                                       {"self_check", "SelfCheck"}}};

}  // namespace

std::string KernelSpec::name() const {
  std::string text = fmt::format("wavemm_{}", kNames[static_cast<int>(kind)].file);
  if (kind == Kind::pack) return text;
  if (kind != Kind::reduce) text += fmt::format("_{}", name_of(input));
  text += fmt::format("_{}", name_of(kind == Kind::hopper ? result : sum));
  if (kind == Kind::reduce || kind == Kind::self_check) return text;
  text += fmt::format("_{}x{}", tile_m, tile_n);
  if (kind == Kind::tiled) text += fmt::format("x{}_w{}x{}_s{}", tile_k, waves_m, waves_n, stages);
  return text + fmt::format("_{}{}{}{}", dense_k_a ? 'k' : 'm', dense_k_b ? 'k' : 'n',
                            fma ? "_fma" : "", gathers ? "_gather" : "");
}

std::string KernelSpec::source() const {
  const auto [file, type] = kNames[static_cast<int>(kind)];
  return fmt::format(
      R"({defines}#include "kernels/entry.cuh"
#include "kernels/{file}.cuh"
using namespace wavemm::kernels;
struct Config {{
  using Input = {input};
  using Sum = {sum};
  using Result = {result};
  static constexpr bool kDenseKA = {dense_k_a}, kDenseKB = {dense_k_b}, kGathers = {gathers};
  static constexpr int kTileM = {tile_m}, kTileN = {tile_n}, kTileK = {tile_k};
  static constexpr int kWavesM = {waves_m}, kWavesN = {waves_n}, kStages = {stages};
}};
WAVEMM_ENTRY({name}, {type}<Config>, {blocks})
)",
      fmt::arg("defines", fma ? "#define WAVEMM_WAVE_FMA\n" : ""), fmt::arg("file", file),
      fmt::arg("type", type), fmt::arg("name", name()), fmt::arg("input", name_of(input)),
      fmt::arg("sum", name_of(sum)), fmt::arg("result", name_of(result)),
      fmt::arg("dense_k_a", dense_k_a), fmt::arg("dense_k_b", dense_k_b),
      fmt::arg("gathers", gathers), fmt::arg("tile_m", tile_m), fmt::arg("tile_n", tile_n),
      fmt::arg("tile_k", tile_k), fmt::arg("waves_m", waves_m), fmt::arg("waves_n", waves_n),
      fmt::arg("stages", stages), fmt::arg("blocks", blocks_per_unit));
}

Type sum_of(const Target& target, const Problem& problem) {
  const Type input = problem.a.type;
  return problem.narrow_sums && target.sums_in(input) ? input : wide_sum_of(input);
}

std::optional<KernelSpec> self_check_kernel(const Target& target, const Problem& problem) {
  if (!target.has_matrix_unit(problem.a.type)) return std::nullopt;
  return KernelSpec{.kind = KernelSpec::Kind::self_check,
                    .input = problem.a.type,
                    .sum = sum_of(target, problem)};
}

}  // namespace wavemm::gpu
