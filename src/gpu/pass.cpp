#include "gpu/pass.hpp"

#include <algorithm>

#include "core/fusion_arguments.hpp"
#include "gpu/decode_plans.hpp"
#include "gpu/hopper_plans.hpp"
#include "gpu/mixed_plans.hpp"
#include "gpu/packing.hpp"
#include "gpu/small_launch.hpp"
#include "gpu/tensor_maps.hpp"
#include "gpu/tiled_plans.hpp"

namespace wavemm::gpu {
namespace {

using kernels::Divisor;
using kernels::HopperShape;
using kernels::u32;

u32 count(std::int64_t value) { return static_cast<u32>(value); }

/// If half of the units are idle, the next call's blocks can all start on those, and keep memory
/// busy between the two calls. Otherwise they start so late that prefetches only delay their loads.
kernels::HopperWarmup warmup_of(const Plan& plan, const Tiling& tiling) {
  constexpr std::int64_t kStagesOnIdleUnits = 16;
  if (2 * tiling.jobs() > tiling.resident) {
    const u32 stages = std::min(plan.stages / 2, 4);
    return {.stages = stages, .a_spacing = stages, .b_spacing = stages, .lead_stages = 0};
  }
  return {.stages = kStagesOnIdleUnits,
          .a_spacing = count(std::min(tiling.patches_n, kStagesOnIdleUnits)),
          .b_spacing = count(std::min(tiling.patches_m, kStagesOnIdleUnits)),
          .lead_stages = 4};
}

}  // namespace

Pass::Pass(const Facts& facts, const Problem& problem, const Plan& plan)
    : facts_(facts),
      problem_(problem),
      plan_(plan),
      tiling_(facts, problem.fusion ? typical_group(problem) : problem, plan),
      recipe_(facts.target, problem, plan) {}

std::vector<KernelSpec> Pass::kernels() const {
  std::vector<KernelSpec> used{multiply_kernel()};
  if (recipe_.packed_bytes() > 0) used.push_back(pack_kernel(facts_.target, problem_, recipe_));
  if (tiling_.cut() > 0) used.push_back(reduce_kernel());
  if (recipe_.planes > 1) used.push_back(in_plain_f32().multiply_kernel());
  return used;
}

std::size_t Pass::scratch_bytes() const {
  const std::int64_t tiles = tiling_.partial_jobs() * tiling_.cluster_m * tiling_.cluster_n;
  return recipe_.packed_bytes() + mark_bytes() +
         tiles * plan_.tile_m * plan_.tile_n * bytes_of(recipe_.sum());
}

void Pass::launch(Context& context, char* scratch, Stream stream) const {
  Recipe placed = recipe_;
  for (std::size_t i = 0; i < placed.read.size(); ++i) {
    if (placed.packed[i]) placed.read[i].operand.data = scratch;
    scratch += placed.scratch_for(i);
  }
  const kernels::Marks marks = placed.packed_bytes() > 0
                                   ? pack(context, facts_, problem_, placed, scratch, stream)
                                   : kernels::Marks{};
  const kernels::Output output = output_for(placed.read[2], scratch + mark_bytes());
  if (plan_.kernel == Kernel::hopper) {
    multiply_by_hopper(context, placed.read, output, stream);
  } else if (plan_.kernel == Kernel::decode) {
    multiply_by_decode(context, facts_, problem_, plan_, tiling_, output, stream);
  } else if (plan_.kernel == Kernel::mixed) {
    multiply_by_mixed(context, facts_, problem_, plan_, tiling_, output, stream);
  } else if (plan_.is_small()) {
    multiply_by_small(context, facts_, problem_, plan_, tiling_, output, stream);
  } else {
    multiply_by_tiled(context, placed.read, output, {}, stream);
  }
  if (tiling_.cut() > 0) reduce(context, output, stream);
  if (marks.count > 0) {
    const Pass again = in_plain_f32();
    again.multiply_by_tiled(context, again.recipe_.read, again.output_for(placed.read[2], nullptr),
                            marks, stream);
  }
}

kernels::Output Pass::output_for(const Lines& c, void* partials) const {
  kernels::Output output = output_of(problem_, c, partials);
  if (!problem_.fused().grouped()) return output;
  output.groups = {.ends = problem_.fusion->ends,
                   .count = count(problem_.batches),
                   .m = count(problem_.m),
                   .k = count(plan_.kernel == Kernel::tiled ? recipe_.k : problem_.k),
                   .patch_rows = Divisor::of(plan_.tile_m * tiling_.cluster_m),
                   .patches_n = count(tiling_.patches_n)};
  return output;
}

std::int64_t Pass::mark_bytes() const { return recipe_.planes > 1 ? kMarkBytes : 0; }

Pass Pass::in_plain_f32() const {
  return {facts_, problem_, tiled_plan_without_scratch(facts_, problem_)};
}

KernelSpec Pass::multiply_kernel() const {
  if (plan_.is_small()) return small_kernel(facts_.target, problem_, plan_);
  if (plan_.kernel == Kernel::decode) return decode_kernel(facts_.target, problem_, plan_);
  if (plan_.kernel == Kernel::mixed) return mixed_kernel(facts_.target, problem_, plan_);
  const auto dense_k = [&](const Lines& input) {
    return input.along_k && (plan_.gather == 0 || !input.denser_across());
  };
  KernelSpec kernel{.kind = KernelSpec::Kind::hopper,
                    .input = recipe_.a,
                    .input_b = recipe_.b,
                    .sum = recipe_.sum(),
                    .result = problem_.d.type,
                    .dense_k_a = dense_k(recipe_.read[0]),
                    .dense_k_b = dense_k(recipe_.read[1]),
                    .tile_m = plan_.tile_m,
                    .tile_n = plan_.tile_n,
                    .tile_k = plan_.tile_k,
                    .waves_m = plan_.waves_m,
                    .waves_n = plan_.waves_n,
                    .stages = plan_.stages,
                    .fma = plan_.fma != 0,
                    .gathers = plan_.gather != 0,
                    .steps = steps_when_running(problem_),
                    .grouping = problem_.fused().grouping,
                    .gates = plan_.gated != 0,
                    .scales_blocks = problem_.scales_blocks()};
  if (plan_.kernel == Kernel::hopper) {
    using kernels::Steps;
    kernel.steps = steps_of(problem_).bits | (plan_.gated != 0 ? Steps::kGates : 0);
    kernel.planes = recipe_.planes;
    kernel.promotes = hopper_promotes(problem_, plan_);
    return kernel;
  }
  kernel.kind = KernelSpec::Kind::tiled;
  kernel.result = result_class_of(problem_.d.type);
  if (!kernel.fma) kernel.sum = sum_of(facts_.target, problem_, recipe_.a);
  if (kernel.gathers) {
    kernel.given_a = problem_.a.type;
    kernel.given_b = problem_.b.type;
  } else if (facts_.target.is_nvidia()) {
    kernel.blocks_per_unit = tiled_blocks_per_unit(facts_.target, recipe_, plan_);
  }
  return kernel;
}

KernelSpec Pass::reduce_kernel() const {
  return {.kind = KernelSpec::Kind::reduce,
          .sum = real_type_of(recipe_.sum()),
          .result = result_class_of(problem_.d.type),
          .steps = steps_when_running(problem_)};
}

void Pass::multiply_by_tiled(Context& context, const Inputs& inputs, const kernels::Output& output,
                             kernels::Marks marks, Stream stream) const {
  const auto along_k = [&](const Lines& input) {
    return factor_of(problem_, input.along_k ? input.operand : input.operand.transposed());
  };
  // AMD launches under 2^32 threads. Past that, blocks take several jobs each.
  constexpr std::int64_t kMaxBlocks = 1 << 21;
  // Blocks that are given marks will most likely only read those, so one round of them is enough.
  const std::int64_t blocks = problem_.fused().grouped()
                                  ? tiling_.resident
                                  : std::min(tiling_.jobs() - tiling_.streams,
                                             marks.count > 0 ? tiling_.resident : kMaxBlocks);
  // If they start early, the next call's blocks crowd the units that have room, and leave others
  // idle.
  const bool crowds =
      blocks > facts_.multiprocessors && blocks < tiling_.resident && tiling_.cut() == 0;
  const kernels::TiledArguments arguments{.a = along_k(inputs[0]),
                                          .b = along_k(inputs[1]),
                                          .k = recipe_.k,
                                          .schedule = tiling_.schedule(),
                                          .output = output,
                                          .blocks = count(blocks),
                                          .stagger = count(plan_.stagger),
                                          .lets_next_start = !crowds,
                                          .marks = marks};
  context.launch({multiply_kernel(),
                  {arguments.blocks, 1, 1},
                  plan_.waves_m * plan_.waves_n * facts_.target.wave_size},
                 &arguments, stream);
}

void Pass::multiply_by_hopper(Context& context, const Inputs& inputs, const kernels::Output& output,
                              Stream stream) const {
  const auto& [a, b, c] = inputs;
  kernels::HopperArguments arguments = map_operands(
      context, {a, b, c, recipe_.d, lines_of_result(problem_, problem_.fused().before)}, plan_,
      tiling_, recipe_.a);
  arguments.schedule = tiling_.schedule();
  arguments.output = output;
  const bool grouped = problem_.fused().grouped();
  if (!grouped) arguments.warmup = warmup_of(plan_, tiling_);

  const HopperShape shape{plan_.tile_m, plan_.tile_n};
  const std::array cluster{count(plan_.cluster_m), count(plan_.cluster_n)};
  const u32 clusters =
      count(grouped ? tiling_.resident : std::min(tiling_.jobs(), tiling_.resident));
  context.launch({.kernel = multiply_kernel(),
                  .grid = {cluster[0], cluster[1], clusters},
                  .threads = shape.threads(),
                  .cluster = cluster},
                 &arguments, stream);
}

void Pass::reduce(Context& context, const kernels::Output& output, Stream stream) const {
  using Arguments = kernels::ReduceArguments;
  // Threads team up until each has few enough parts to have them all in flight at once.
  constexpr int kPartsPerThread = 4, kMaxTeamBits = 5;
  const std::int64_t parts = ceil_div(tiling_.steps, tiling_.share());
  u32 team_bits = 0;
  while (team_bits < kMaxTeamBits && (kPartsPerThread << team_bits) < parts) ++team_bits;
  const int tile_n = plan_.tile_n * (is_complex(recipe_.sum()) ? 2 : 1);
  const Arguments arguments{.schedule = tiling_.schedule(),
                            .output = output,
                            .tile_m = count(plan_.tile_m),
                            .tile_n = Divisor::of(tile_n),
                            .cluster_m = Divisor::of(tiling_.cluster_m),
                            .team_bits = team_bits};
  const std::int64_t elements = std::min<std::int64_t>(problem_.m, plan_.tile_m) * tile_n;
  const u32 pieces =
      count(ceil_div(elements, (Arguments::kThreads >> team_bits) * Arguments::kWidth));
  context.launch({reduce_kernel(),
                  {count(tiling_.cut()), pieces, arguments.schedule.cluster_size()},
                  Arguments::kThreads},
                 &arguments, stream);
}

}  // namespace wavemm::gpu
