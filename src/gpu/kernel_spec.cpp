#include "gpu/kernel_spec.hpp"

#include <fmt/format.h>

#include <array>

#include "kernels/arguments.hpp"

namespace wavemm::gpu {
namespace {

struct Names {
  std::string_view file, type;
};

/// In the order of Kind's values.
constexpr std::array<Names, 4> kNames{
    {{"hopper", "Hopper"}, {"fma", "Fma"}, {"pack", "Pack"}, {"reduce", "Reduce"}}};

}  // namespace

int KernelSpec::shared_bytes() const {
  return kind == Kind::hopper ? kernels::HopperShape::kSharedBytes : 0;
}

std::string KernelSpec::name() const {
  std::string text = fmt::format("wavemm_{}", kNames[static_cast<int>(kind)].file);
  if (kind == Kind::hopper || kind == Kind::fma) text += fmt::format("_{}", name_of(input));
  if (kind != Kind::pack) text += fmt::format("_{}", name_of(result));
  if (kind == Kind::hopper) {
    text +=
        fmt::format("_{}x{}_{}{}", tile_m, tile_n, dense_k_a ? 'k' : 'm', dense_k_b ? 'k' : 'n');
  }
  return text;
}

std::string KernelSpec::source() const {
  const auto [file, type] = kNames[static_cast<int>(kind)];
  return fmt::format(
      R"(#include "kernels/entry.cuh"
#include "kernels/numbers.cuh"
#include "kernels/{file}.cuh"
using namespace wavemm::kernels;
struct Config {{
  using Input = {input};
  using Result = {result};
  static constexpr bool kDenseKA = {dense_k_a}, kDenseKB = {dense_k_b};
  static constexpr int kTileM = {tile_m}, kTileN = {tile_n}, kStages = {stages};
}};
WAVEMM_ENTRY({name}, {type}<Config>)
)",
      fmt::arg("file", file), fmt::arg("type", type), fmt::arg("name", name()),
      fmt::arg("input", name_of(input)), fmt::arg("result", name_of(result)),
      fmt::arg("dense_k_a", dense_k_a), fmt::arg("dense_k_b", dense_k_b),
      fmt::arg("tile_m", tile_m), fmt::arg("tile_n", tile_n), fmt::arg("stages", stages));
}

}  // namespace wavemm::gpu
