#include "gpu/mixed_plans.hpp"

#include <algorithm>
#include <numeric>
#include <string_view>

#include "core/fusion_arguments.hpp"
#include "gpu/estimate.hpp"
#include "gpu/tensor_maps.hpp"

namespace wavemm::gpu {
namespace {

using kernels::HopperShape;
using kernels::MixedShape;
using kernels::u32;

constexpr std::array kTileRows{16, 32, 64, 128}, kTileCols{64, 128, 192, 256};
constexpr int kLeastSpan = 32, kMostSpan = 128, kMostStages = 8;
constexpr int kBestStages = 3;  ///< On an H100, five take a tenth longer.

MixedShape shape_of(const Plan& plan) { return {plan.tile_m, plan.tile_n, plan.tile_k}; }

int step_of(const Problem& problem) { return 8 * HopperShape::kRowBytes / bits_of(problem.b.type); }

/// So many weights of a line always share a scale.
int span_of(const Problem& problem) {
  return static_cast<int>(
      std::gcd(std::gcd(problem.k, problem.fused().b_scales.k_block), kMostSpan));
}

/// The weights as the copy engine sees them, if they start on whole bytes.
Lines bytes_of_weights(const Problem& problem) {
  Lines lines = lines_of_b(problem, true);
  Operand& operand = lines.operand;
  const int per_byte = 8 / bits_of(operand.type);
  operand.data = static_cast<char*>(operand.data) + operand.offset / per_byte;
  operand.type = Type::u8;
  operand.row_stride /= per_byte;
  operand.batch_stride /= per_byte;
  lines.length /= per_byte;
  return lines;
}

/// Empty if the mixed kernel can take the problem.
std::string_view obstacle_to_mixed(const Facts& facts, const Problem& p) {
  if (!facts.target.is_hopper()) return "the GPU is not sm_90";
  if (!p.has_integer_weights()) return "B is not integer weights";
  if (p.k == 0 || span_of(p) < kLeastSpan)
    return "k and the scales' blocks must be multiples of 32";
  if (p.batches > kMaxMappedExtent) return "the batch is near or past 2^31";
  const bool on_whole_bytes =
      (p.b.offset | p.b.col_stride | p.b.batch_stride) * bits_of(p.b.type) % 8 == 0;
  if (!on_whole_bytes || !lines_of_a(p, true).mappable() || !bytes_of_weights(p).mappable())
    return "A and B must be dense along k, in lines on multiples of 16 bytes";
  return has_short_scales(p) ? "" : "the scales span 2^31 elements";
}

int blocks_that_registers_allow(const Target& target, const Plan& plan) {
  const int registers = std::max(plan.tile_m / 2 + 64, 88);
  return target.waves_that_fit(registers) * 32 / shape_of(plan).threads();
}

int most_stages(const Target& target, const Plan& plan) {
  const MixedShape shape = shape_of(plan);
  return std::min((target.shared_bytes_per_block - shape.shared_bytes(0)) / shape.stage_bytes(),
                  kMostStages);
}

class MixedEstimate : public Estimate {
 public:
  using Estimate::Estimate;

  /// In cycles of one unit, fitted to an H100. Converting and multiplying hardly overlap.
  [[nodiscard]] double total_us() const {
    constexpr double kStartUs = 2.2, kPerJob = 1000, kStepAlone = 474;
    constexpr double kPerNibble = 0.036, kPerByte = 0.05, kShareWithoutWgmma = 0.7;
    constexpr double kPerProduct = 0.8, kPerActivation = 0.017;
    const double bytes = bits_of(problem_.b.type) / 8.0;
    const double per_weight =
        (bytes < 1 ? kPerNibble : kPerByte) * (plan_.tile_m == 16 ? kShareWithoutWgmma : 1) +
        kPerProduct * plan_.tile_m / facts_.target.matrix_rate(recipe_.a);
    const double step = plan_.tile_k * (plan_.tile_n * per_weight + rows_inside_ * kPerActivation);
    const auto cycles = [&](std::int64_t jobs, std::int64_t steps) {
      const std::int64_t rounds = ceil_div(jobs, tiling_.resident);
      const double in_turn = real(ceil_div(jobs, facts_.multiprocessors));
      const double of_one_warpgroup =
          step * MixedShape::kWarpgroupLines / plan_.tile_n + kStepAlone;
      return real(steps) * overlapped(in_turn * step, real(rounds) * of_one_warpgroup) +
             real(rounds) * kPerJob;
    };
    const double busy =
        cycles(tiling_.whole, tiling_.steps) + cycles(tiling_.partial_jobs(), tiling_.share());
    const double dram_us =
        real(problem_.batches * problem_.n) * real(problem_.k) * bytes / dram_bytes_per_us();
    return kStartUs + reduce_us() + overlapped(busy / kCyclesPerUs, dram_us);
  }
};

}  // namespace

std::vector<Plan> mixed_plans(const Facts& facts, const Problem& problem) {
  std::vector<Plan> plans;
  if (!obstacle_to_mixed(facts, problem).empty()) return plans;
  const std::int64_t rows = typical_group(problem).m;
  for (const int tile_m : kTileRows) {
    if (tile_m >= 2 * std::max<std::int64_t>(rows, 16)) break;
    if (tile_m < 64 && tile_m < rows) continue;
    for (const int tile_n : kTileCols) {
      if (tile_n - MixedShape::kWarpgroupLines >= problem.n) break;
      Plan plan{
          .kernel = Kernel::mixed, .tile_m = tile_m, .tile_n = tile_n, .tile_k = step_of(problem)};
      plan.stages = std::min(most_stages(facts.target, plan), kBestStages);
      if (blocks_that_registers_allow(facts.target, plan) > 0) plans.push_back(plan);
    }
  }
  return plans;
}

Plan checked_mixed_plan(const Facts& facts, const Problem& problem, const Plan& plan) {
  const std::string_view obstacle = obstacle_to_mixed(facts, problem);
  require_of_plan(obstacle.empty(), "the mixed kernel does not apply: {}", obstacle);
  const Plan shape{.kernel = Kernel::mixed,
                   .tile_m = plan.tile_m,
                   .tile_n = plan.tile_n,
                   .tile_k = step_of(problem),
                   .stages = plan.stages};
  require_of_plan(std::ranges::count(kTileRows, plan.tile_m) > 0 &&
                      std::ranges::count(kTileCols, plan.tile_n) > 0 &&
                      blocks_that_registers_allow(facts.target, shape) > 0,
                  "mixed has no {}x{} tile", plan.tile_m, plan.tile_n);
  const int most = most_stages(facts.target, shape);
  require_of_plan(plan.stages >= 2 && plan.stages <= most, "stages must be 2 to {} for this tile",
                  most);
  return shape;
}

int mixed_blocks_per_unit(const Target& target, const Plan& plan) {
  return std::min(target.blocks_that_fit(shape_of(plan).shared_bytes(plan.stages)),
                  blocks_that_registers_allow(target, plan));
}

double mixed_us(const Facts& facts, const Problem& problem, const Plan& plan) {
  return MixedEstimate(facts, problem, plan).total_us();
}

KernelSpec mixed_kernel(const Target& target, const Problem& problem, const Plan& plan) {
  return {.kind = KernelSpec::Kind::mixed,
          .input = problem.a.type,
          .given_b = problem.b.type,
          .result = result_class_of(problem.d.type),
          .dense_k_a = true,
          .dense_k_b = true,
          .tile_m = plan.tile_m,
          .tile_n = plan.tile_n,
          .tile_k = plan.tile_k,
          .stages = plan.stages,
          .planned_shared_bytes = shape_of(plan).shared_bytes(plan.stages),
          .blocks_per_unit = mixed_blocks_per_unit(target, plan),
          .steps = steps_when_running(problem),
          .grouping = problem.fused().grouping,
          .zeros = problem.fused().zeros.given(),
          .scale_span = span_of(problem)};
}

void multiply_by_mixed(Context& context, const Facts& facts, const Problem& problem,
                       const Plan& plan, const Tiling& tiling, const kernels::Output& output,
                       Stream stream) {
  const Lines a = lines_of_a(problem, true), b = bytes_of_weights(problem);
  const kernels::MixedArguments arguments{.a_maps = maps_of(context, a, plan.tile_m, 1, false),
                                          .b_maps = maps_of(context, b, plan.tile_n, 1, false),
                                          .a_batch_mask = batch_mask(a),
                                          .b_batch_mask = batch_mask(b),
                                          .k = static_cast<u32>(problem.k),
                                          .weights = dequantizer_of(problem),
                                          .schedule = tiling.schedule(),
                                          .output = output};
  const auto blocks = static_cast<u32>(
      problem.fused().grouped() ? tiling.resident : std::min(tiling.jobs(), tiling.resident));
  context.launch(
      {mixed_kernel(facts.target, problem, plan), {1, 1, blocks}, shape_of(plan).threads()},
      &arguments, stream);
}

}  // namespace wavemm::gpu
