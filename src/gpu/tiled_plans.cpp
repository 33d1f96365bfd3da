#include "gpu/tiled_plans.hpp"

#include <algorithm>
#include <bit>

#include "kernels/arguments.hpp"

namespace wavemm::gpu {
namespace {

using kernels::TiledShape;

constexpr int kMaxStages = 8;
constexpr int kMaxSumRegisters = 128;

TiledShape shape_of(const Plan& plan) {
  return {plan.tile_m, plan.tile_n, plan.tile_k, plan.waves_m, plan.waves_n, plan.stages};
}

/// `way` says how to multiply.
Plan plan_of(const TiledShape& shape, const Plan& way, bool gather) {
  return {.kernel = Kernel::tiled,
          .tile_m = shape.tile_m,
          .tile_n = shape.tile_n,
          .tile_k = shape.tile_k,
          .stages = shape.stages,
          .waves_m = shape.waves_m,
          .waves_n = shape.waves_n,
          .fma = way.fma != 0 ? 1 : 0,
          .gather = gather ? 1 : 0,
          .parts = way.parts != 0 ? 3 : 0,
          .gated = way.gated != 0 ? 1 : 0};
}

int threads_of(const Target& target, const Plan& plan) {
  return plan.waves_m * plan.waves_n * target.wave_size;
}

int sum_registers(const Target& target, const Product& product, const Plan& plan) {
  return plan.tile_m * plan.tile_n / threads_of(target, plan) * bytes_of(product.sum()) / 4;
}

bool has_matrix_unit(const Facts& facts, const Product& product) {
  return facts.trusts_matrix_unit && facts.target.has_matrix_unit(product.a) &&
         facts.target.has_matrix_unit(product.b);
}

/// sm_90 splits only in the hopper kernel, whose accuracy it promises.
bool may_split(const Facts& facts, const Problem& problem) {
  return problem.math == Math::split && problem.k >= kLeastDepthToSplit &&
         !facts.target.is_hopper();
}

/// On the matrix unit if it can be.
Plan usual_way(const Facts& facts, const Problem& problem) {
  return {.fma = has_matrix_unit(facts, Product(facts.target, problem, {})) ? 0 : 1};
}

std::vector<TiledShape> fma_shapes(const Target& target, int bytes) {
  if (bytes == 8) return {{64, 64, 16, 2, 2, 2}};
  if (bytes == 1) return {{64, 64, 64, 2, 2, 2}};
  return {{128, 128, 64 / bytes, 128 / target.wave_size, 2, target.is_nvidia() ? 3 : 2},
          {64, 64, 64 / bytes, 2, 2, 2}};
}

std::vector<TiledShape> nvidia_shapes(const Target& target, int bytes) {
  // A larger tile of f64 would spill registers.
  if (bytes == 8 && target.is_hopper())
    return {{64, 64, 32, 2, 2, 3}, {64, 64, 16, 2, 2, 3}, {32, 64, 16, 2, 2, 4}};
  if (bytes == 8) return {{64, 64, 16, 2, 2, 3}};
  // Two blocks of the middle tile must fit a unit, to hide each other's start and end.
  return {{128, 256, 64 / bytes, 2, 4, 4},
          {128, 128, target.is_hopper() && bytes == 2 ? 64 : 64 / bytes, 2, 2, 3},
          {64, 64, 128 / bytes, 2, 2, 3}};
}

/// Steps are whole cache lines of k. That leaves room for one stage, so a unit overlaps its blocks.
std::vector<TiledShape> amd_shapes(const Target& target, int bytes) {
  const int line = 128 / bytes;
  const TiledShape middle{128, 128, line, 2, bytes == 8 ? 4 : 128 / target.wave_size, 1};
  std::vector<TiledShape> shapes{middle, {64, 64, line, 2, 2, 1}};
  if (bytes <= 2) shapes.insert(shapes.begin(), {256, 128, line, 4, 2, 1});
  return shapes;
}

/// Empty if the plan's loads of 16 bytes can take A and B, packed if need be.
std::string_view obstacle_to_wide_loads(const Facts& facts, const Problem& problem,
                                        const Plan& plan) {
  if (problem.k == 0) return "k or alpha is 0";
  const Recipe recipe(facts.target, problem, plan);
  if (problem.fused().grouping == WAVEMM_GROUPS_ALONG_K &&
      (recipe.bytes() == 1 || recipe.a == Type::tf32)) {
    return "groups along k cannot be loaded along k, as these types are";
  }
  for (const auto& [i, tile] : {std::pair{0, plan.tile_m}, {1, plan.tile_n}}) {
    const Lines& lines = recipe.read[i];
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

/// Scales along k keep two sets of sums, and take whole steps.
bool suits_fusion(const Target& target, const Problem& problem, const Plan& plan) {
  return !problem.scales_blocks() ||
         (plan.tile_k <= 128 &&
          4 * sum_registers(target, Product(target, problem, plan), plan) <= kMaxSumRegisters);
}

/// The largest tile comes first.
std::vector<Plan> wide_plans(const Facts& facts, const Problem& problem, const Plan& way) {
  const Target& target = facts.target;
  const auto shapes = way.fma != 0 ? fma_shapes : target.is_nvidia() ? nvidia_shapes : amd_shapes;
  std::vector<Plan> plans;
  for (const TiledShape& shape : shapes(target, Product(target, problem, way).bytes())) {
    Plan plan = plan_of(shape, way, false);
    // The pipeline starts anew at each scale, so a longer one would never fill.
    if (problem.scales_blocks())
      plan.stages = std::min(plan.stages, TiledShape::kMostStagesThroughRegisters);
    if (obstacle_to_wide_loads(facts, problem, plan).empty() && suits_fusion(target, problem, plan))
      plans.push_back(plan);
  }
  return plans;
}

/// The largest tile comes last.
std::vector<Plan> gathering_plans(const Target& target, const Problem& problem, const Plan& way) {
  const int depth = 64 / Product(target, problem, way).bytes();
  const Plan large =
      plan_of({64, 64, std::max(depth, 16), 128 / target.wave_size, 2, 2}, way, true);
  // The small tile's 64 threads lack the registers for so many bytes.
  if (depth == 64 && target.is_nvidia()) return {large};
  return {plan_of({32, 32, depth, 2, 1, 2}, way, true), large};
}

}  // namespace

std::vector<Plan> tiled_plans(const Facts& facts, const Problem& problem) {
  const Plan way = usual_way(facts, problem);
  std::vector<Plan> plans = wide_plans(facts, problem, way);
  constexpr Plan kSplit{.parts = 3};
  if (may_split(facts, problem) && has_matrix_unit(facts, Product(facts.target, problem, kSplit))) {
    std::ranges::copy(wide_plans(facts, problem, kSplit), std::back_inserter(plans));
  }
  std::ranges::copy(gathering_plans(facts.target, problem, way), std::back_inserter(plans));
  if (problem.fused().gated()) {
    std::erase_if(plans, [](const Plan& plan) { return plan.gather == 0; });
    for (Plan& plan : plans) plan.gated = 1;
  }
  if (problem.fused().invariant) {
    for (Plan& plan : plans) plan.tile_k = invariant_tile_k(facts, problem);
  }
  return plans;
}

int invariant_tile_k(const Facts& facts, const Problem& problem) {
  const Plan way = usual_way(facts, problem);
  const int bytes = Product(facts.target, problem, way).bytes();
  return facts.target.is_nvidia() || way.fma != 0 ? std::max(64 / bytes, 16) : 128 / bytes;
}

Plan tiled_plan_without_scratch(const Facts& facts, const Problem& problem) {
  const Plan way = usual_way(facts, problem);
  const std::vector<Plan> wide = wide_plans(facts, problem, way);
  const bool in_place = !wide.empty() && Recipe(facts.target, problem, wide[0]).packed_bytes() == 0;
  Plan plan = in_place ? wide[0] : gathering_plans(facts.target, problem, way).back();
  plan.band = 16;
  plan.split_k = 1;
  return plan;
}

Plan checked_tiled_plan(const Facts& facts, const Problem& problem, const Plan& plan) {
  const Target& target = facts.target;
  require_of_plan(
      plan.parts == 0 || (may_split(facts, problem) && plan.fma == 0 && plan.gather == 0),
      "tiled takes parts=3 only with WAVEMM_MATH_SPLIT, f32 or c32, k of {} or more and "
      "neither fma nor gather, and not on sm_90",
      kLeastDepthToSplit);
  const Product product(target, problem, plan);
  const int bytes = product.bytes();
  require_of_plan(plan.fma != 0 || has_matrix_unit(facts, product),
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
       sum_registers(target, product, plan) * threads_of(target, plan) / kMaxSumRegisters});
  const int most = std::min(512, std::min(plan.tile_m, plan.tile_n) * plan.tile_k * bytes / 16);
  require_of_plan(power_of_two_in(threads_of(target, plan), fewest, most),
                  "this tile needs at least {} threads and at most {}, but the waves make {}",
                  fewest, most, threads_of(target, plan));

  require_of_plan(suits_fusion(target, problem, plan),
                  "with scales along k, tile_k must be at most 128, and a lane's sums at most 32");
  const bool copies_directly = target.is_nvidia() && plan.gather == 0 && plan.tile_k >= 16;
  const int most_stages = copies_directly ? kMaxStages : TiledShape::kMostStagesThroughRegisters;
  require_of_plan(plan.stages >= 1 && plan.stages <= most_stages, "stages must be 1 to {} here",
                  most_stages);
  const int shared_bytes = shape_of(plan).shared_bytes(bytes);
  require_of_plan(shared_bytes <= target.shared_bytes_per_block,
                  "it needs {} bytes of shared memory, and a block has {}", shared_bytes,
                  target.shared_bytes_per_block);
  if (plan.gather == 0) {
    const std::string_view obstacle = obstacle_to_wide_loads(facts, problem, plan);
    require_of_plan(obstacle.empty(), "it needs gather=1: {}", obstacle);
  }
  return plan_of(shape_of(plan), plan, plan.gather != 0);
}

int tiled_blocks_per_unit(const Target& target, const Product& product, const Plan& plan) {
  const int threads = threads_of(target, plan);
  const int for_operands = plan.fma != 0                                ? 80
                           : product.bytes() == 8 && target.is_nvidia() ? 72
                                                                        : 48;
  const int for_gathering = plan.gather * bytes_of(product.sum()) / 2 *
                            (plan.tile_m + plan.tile_n) * plan.tile_k / threads;
  const int registers = std::clamp(2 * sum_registers(target, product, plan) + for_operands +
                                       for_gathering + (product.is_elaborate ? 128 : 0),
                                   128, 256);
  return std::max(std::min(target.blocks_that_fit(shape_of(plan).shared_bytes(product.bytes())),
                           target.waves_that_fit(registers) / (plan.waves_m * plan.waves_n)),
                  1);
}

}  // namespace wavemm::gpu
