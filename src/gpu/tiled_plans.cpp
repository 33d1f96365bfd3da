#include "gpu/tiled_plans.hpp"

#include <algorithm>
#include <bit>

#include "gpu/kernel_spec.hpp"
#include "gpu/lines.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {
namespace {

using kernels::TiledShape;

constexpr int kMaxStages = 8;
constexpr int kMaxSumRegisters = 128;

TiledShape shape_of(const Plan& plan) {
  return {plan.tile_m, plan.tile_n, plan.tile_k, plan.waves_m, plan.waves_n, plan.stages};
}

Plan plan_of(const TiledShape& shape, bool fma, bool gather) {
  return {.kernel = Kernel::tiled,
          .tile_m = shape.tile_m,
          .tile_n = shape.tile_n,
          .tile_k = shape.tile_k,
          .stages = shape.stages,
          .waves_m = shape.waves_m,
          .waves_n = shape.waves_n,
          .fma = fma ? 1 : 0,
          .gather = gather ? 1 : 0};
}

int threads_of(const Target& target, const Plan& plan) {
  return plan.waves_m * plan.waves_n * target.wave_size;
}

int sum_registers(const Target& target, const Problem& problem, const Plan& plan) {
  return plan.tile_m * plan.tile_n / threads_of(target, plan) *
         bytes_of(wide_sum_of(problem.a.type)) / 4;
}

bool has_matrix_unit(const Facts& facts, const Problem& problem) {
  return facts.trusts_matrix_unit && facts.target.has_matrix_unit(problem.a.type);
}

std::vector<TiledShape> fma_shapes(const Target& target, int bytes) {
  if (bytes == 8) return {{64, 64, 16, 2, 2, 2}};
  return {{128, 128, 64 / bytes, 128 / target.wave_size, 2, target.is_nvidia() ? 3 : 2},
          {64, 64, 64 / bytes, 2, 2, 2}};
}

std::vector<TiledShape> nvidia_shapes(const Target& target, int bytes) {
  if (bytes == 8) return {{64, 64, 16, 2, 2, 3}};
  // Two blocks of the middle tile must fit a unit, to hide each other's start and end.
  return {{128, 256, 32, 2, 4, 4},
          {128, 128, target.is_hopper() ? 64 : 32, 2, 2, 3},
          {64, 64, 64, 2, 2, 3}};
}

/// Steps are whole cache lines of k. That leaves room for one stage, so a unit overlaps its blocks.
std::vector<TiledShape> amd_shapes(const Target& target, int bytes) {
  const int line = 128 / bytes;
  const TiledShape middle{128, 128, line, 2, bytes == 8 ? 4 : 128 / target.wave_size, 1};
  std::vector<TiledShape> shapes{middle, {64, 64, line, 2, 2, 1}};
  if (bytes == 2) shapes.insert(shapes.begin(), {256, 128, line, 4, 2, 1});
  return shapes;
}

/// Empty if the plan's loads of 16 bytes can take A and B, packed if need be.
std::string_view obstacle_to_wide_loads(const Problem& problem, const Plan& plan) {
  if (problem.k == 0) return "k or alpha is 0";
  const Inputs inputs = inputs_of(problem);
  const std::array packed = packed_by(plan, inputs);
  for (const auto& [i, tile] : {std::pair{0, plan.tile_m}, {1, plan.tile_n}}) {
    if (packed[i] && !inputs[i].can_be_packed()) return "an unaligned operand is past 32 GiB";
    const Lines lines = packed[i] ? inputs[i].packed(nullptr) : inputs[i];
    const std::int64_t in_tile =
        std::min<std::int64_t>(lines.count, lines.along_k ? tile : plan.tile_k);
    if (in_tile * lines.operand.row_stride * bytes_of(lines.operand.type) >> 32 != 0) {
      return "a tile of A or B spans 4 GiB";
    }
  }
  return {};
}

bool power_of_two_in(int value, int least, int most) {
  return value >= least && value <= most && std::has_single_bit(static_cast<unsigned>(value));
}

}  // namespace

std::vector<Plan> tiled_plans(const Facts& facts, const Problem& problem) {
  const Target& target = facts.target;
  const int bytes = bytes_of(problem.a.type);
  const bool fma = !has_matrix_unit(facts, problem);
  std::vector<Plan> plans;
  for (const TiledShape& shape : (fma                  ? fma_shapes
                                  : target.is_nvidia() ? nvidia_shapes
                                                       : amd_shapes)(target, bytes)) {
    const Plan plan = plan_of(shape, fma, false);
    if (obstacle_to_wide_loads(problem, plan).empty()) plans.push_back(plan);
  }
  plans.push_back(plan_of({32, 32, 64 / bytes, 2, 1, 2}, fma, true));
  plans.push_back(
      plan_of({64, 64, std::max(64 / bytes, 16), 128 / target.wave_size, 2, 2}, fma, true));
  return plans;
}

Plan checked_tiled_plan(const Facts& facts, const Problem& problem, const Plan& plan) {
  const Target& target = facts.target;
  const int bytes = bytes_of(problem.a.type);
  require_of_plan(plan.fma != 0 || has_matrix_unit(facts, problem),
                  "this GPU has no working matrix instruction for {}; add fma=1",
                  name_of(problem.a.type));
  require_of_plan(power_of_two_in(plan.tile_m, 32, 256) && power_of_two_in(plan.tile_n, 32, 256),
                  "tile_m and tile_n must be powers of two from 32 to 256");
  require_of_plan(power_of_two_in(plan.tile_k, 64 / bytes, 256 / bytes),
                  "tile_k must be {}, {} or {}", 64 / bytes, 128 / bytes, 256 / bytes);
  require_of_plan(power_of_two_in(plan.waves_m, 1, plan.tile_m / 16) &&
                      power_of_two_in(plan.waves_n, 1, plan.tile_n / 32),
                  "waves_m and waves_n must be powers of two that leave each wave 16x32 or more");
  const int fewest = std::max(
      {plan.tile_m, plan.tile_n, plan.tile_k,
       sum_registers(target, problem, plan) * threads_of(target, plan) / kMaxSumRegisters});
  const int most = std::min(512, std::min(plan.tile_m, plan.tile_n) * plan.tile_k * bytes / 16);
  require_of_plan(power_of_two_in(threads_of(target, plan), fewest, most),
                  "this tile needs at least {} threads and at most {}, but the waves make {}",
                  fewest, most, threads_of(target, plan));

  const bool copies_directly = target.is_nvidia() && plan.gather == 0 && plan.tile_k >= 16;
  const int most_stages = copies_directly ? kMaxStages : TiledShape::kMostStagesThroughRegisters;
  require_of_plan(plan.stages >= 1 && plan.stages <= most_stages, "stages must be 1 to {} here",
                  most_stages);
  const int shared_bytes = shape_of(plan).shared_bytes(bytes);
  require_of_plan(shared_bytes <= target.shared_bytes_per_block,
                  "it needs {} bytes of shared memory, and a block has {}", shared_bytes,
                  target.shared_bytes_per_block);
  if (plan.gather == 0) {
    const std::string_view obstacle = obstacle_to_wide_loads(problem, plan);
    require_of_plan(obstacle.empty(), "it needs gather=1: {}", obstacle);
  }
  return plan_of(shape_of(plan), plan.fma != 0, plan.gather != 0);
}

int tiled_blocks_per_unit(const Target& target, const Problem& problem, const Plan& plan) {
  constexpr int kReservedByNvidia = 1024;
  const int shared = shape_of(plan).shared_bytes(bytes_of(problem.a.type)) +
                     (target.is_nvidia() ? kReservedByNvidia : 0);
  const int threads = threads_of(target, plan);
  const int for_operands = plan.fma != 0 ? 80 : 48;
  const int for_gathering = plan.gather * bytes_of(wide_sum_of(problem.a.type)) / 2 *
                            (plan.tile_m + plan.tile_n) * plan.tile_k / threads;
  const int registers =
      std::clamp(2 * sum_registers(target, problem, plan) + for_operands + for_gathering, 128, 256);
  // A unit's registers are in four files, and a wave's lie in one.
  const int waves = 4 * (target.registers_per_unit / 4 / (registers * target.wave_size));
  return std::max(
      std::min(target.shared_bytes_per_unit / shared, waves / (plan.waves_m * plan.waves_n)), 1);
}

}  // namespace wavemm::gpu
