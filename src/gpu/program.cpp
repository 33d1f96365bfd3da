#include "gpu/program.hpp"

#include <algorithm>

#include "gpu/tensor_maps.hpp"
#include "gpu/tiled_plans.hpp"

namespace wavemm::gpu {
namespace {

using kernels::Divisor;
using kernels::HopperShape;
using kernels::u32;

constexpr KernelSpec kPackKernel{.kind = KernelSpec::Kind::pack};

u32 count(std::int64_t value) { return static_cast<u32>(value); }

kernels::Strided strided(const Operand& operand) {
  return {operand.data, operand.row_stride, operand.col_stride, operand.batch_stride};
}

kernels::Rounding rounding_to(Type type) {
  using enum kernels::Rounding;
  return type == Type::f16 ? to_f16 : type == Type::bf16 ? to_bf16 : none;
}

std::int64_t scratch_for(const Lines& input) {
  return round_up(input.packed_bytes(), kScratchAlignment);
}

}  // namespace

Program::Program(const Facts& facts, const Problem& problem, const Plan& plan)
    : facts_(facts),
      problem_(problem),
      plan_(plan),
      tiling_(facts, problem, plan),
      inputs_(inputs_of(problem)),
      packed_(packed_by(plan, inputs_)) {}

std::vector<KernelSpec> Program::kernels() const {
  std::vector<KernelSpec> used{multiply_kernel()};
  if (packed_bytes() > 0) used.push_back(kPackKernel);
  if (tiling_.cut() > 0) used.push_back(reduce_kernel());
  return used;
}

std::size_t Program::workspace_bytes() const {
  const std::size_t bytes = packed_bytes() + partial_bytes();
  return bytes == 0 ? 0 : bytes + kScratchAlignment;
}

void Program::launch(Context& context, void* workspace, Stream stream) const {
  char* scratch = static_cast<char*>(workspace) +
                  -reinterpret_cast<std::uintptr_t>(workspace) % kScratchAlignment;
  const kernels::Output output{.c = strided(problem_.c),
                               .d = strided(problem_.d),
                               .m = problem_.m,
                               .n = problem_.n,
                               .alpha = problem_.alpha,
                               .beta = problem_.beta,
                               .partials = scratch + packed_bytes(),
                               .rounding = rounding_to(problem_.d.type)};
  const Inputs inputs = pack(context, scratch, stream);
  if (plan_.kernel == Kernel::hopper) {
    multiply_by_hopper(context, inputs, output, stream);
  } else {
    multiply_by_tiled(context, inputs, output, stream);
  }
  if (tiling_.cut() > 0) reduce(context, output, stream);
}

std::size_t Program::packed_bytes() const {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    bytes += packed_[i] ? scratch_for(inputs_[i]) : 0;
  return bytes;
}

std::size_t Program::partial_bytes() const {
  const std::int64_t tiles = tiling_.partial_jobs() * tiling_.cluster_m * tiling_.cluster_n;
  return tiles * plan_.tile_m * plan_.tile_n * bytes_of(wide_sum_of(problem_.a.type));
}

KernelSpec Program::multiply_kernel() const {
  const bool hopper = plan_.kernel == Kernel::hopper;
  return {.kind = hopper ? KernelSpec::Kind::hopper : KernelSpec::Kind::tiled,
          .input = problem_.a.type,
          .sum = hopper || plan_.fma != 0 ? wide_sum_of(problem_.a.type)
                                          : sum_of(facts_.target, problem_),
          .result = hopper ? problem_.d.type : Type::f32,
          .dense_k_a = inputs_[0].along_k,
          .dense_k_b = inputs_[1].along_k,
          .tile_m = plan_.tile_m,
          .tile_n = plan_.tile_n,
          .tile_k = plan_.tile_k,
          .waves_m = plan_.waves_m,
          .waves_n = plan_.waves_n,
          .stages = plan_.stages,
          .blocks_per_unit = hopper || plan_.gather != 0 || !facts_.target.is_nvidia()
                                 ? 1
                                 : tiled_blocks_per_unit(facts_.target, problem_, plan_),
          .fma = plan_.fma != 0,
          .gathers = plan_.gather != 0};
}

KernelSpec Program::reduce_kernel() const {
  return {.kind = KernelSpec::Kind::reduce, .sum = wide_sum_of(problem_.a.type)};
}

Inputs Program::pack(Context& context, char* scratch, Stream stream) const {
  using Arguments = kernels::PackArguments;
  Inputs inputs = inputs_;
  Arguments arguments{};
  u32 jobs = 0;
  u32 most_vectors = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!packed_[i]) continue;
    Lines& input = inputs[i];
    const Lines target = input.packed(scratch);
    const int bytes = bytes_of(input.operand.type);
    const u32 vectors = count(input.packed_bytes() / 16);
    arguments.jobs[jobs++] = {
        .source = strided(input.operand),
        .target = scratch,
        .cols = count(input.length),
        .element_bytes = count(bytes),
        .vectors = vectors,
        .vectors_per_row = Divisor::of(count(target.operand.row_stride * bytes / 16)),
        .rows = Divisor::of(count(input.count))};
    most_vectors = std::max(most_vectors, vectors);
    scratch += scratch_for(input);
    input = target;
  }
  if (jobs > 0) {
    const u32 blocks = count(
        ceil_div(most_vectors, std::int64_t{Arguments::kThreads} * Arguments::kVectorsPerThread));
    context.launch({kPackKernel, {blocks, jobs, 1}, Arguments::kThreads}, &arguments, stream);
  }
  return inputs;
}

void Program::multiply_by_tiled(Context& context, const Inputs& inputs,
                                const kernels::Output& output, Stream stream) const {
  const auto along_k = [](const Lines& input) {
    return strided(input.along_k ? input.operand : input.operand.transposed());
  };
  // AMD launches under 2^32 threads. Past that, blocks take several jobs each.
  constexpr std::int64_t kMaxBlocks = 1 << 21;
  const std::int64_t blocks = std::min(tiling_.jobs() - tiling_.streams, kMaxBlocks);
  // If they start early, the next call's blocks crowd the units that have room, and leave others
  // idle.
  const bool crowds =
      blocks > facts_.multiprocessors && blocks < tiling_.resident && tiling_.cut() == 0;
  const kernels::TiledArguments arguments{.a = along_k(inputs[0]),
                                          .b = along_k(inputs[1]),
                                          .k = problem_.k,
                                          .schedule = tiling_.schedule(),
                                          .output = output,
                                          .blocks = count(blocks),
                                          .stagger = count(plan_.stagger),
                                          .lets_next_start = !crowds};
  context.launch({multiply_kernel(),
                  {arguments.blocks, 1, 1},
                  plan_.waves_m * plan_.waves_n * facts_.target.wave_size},
                 &arguments, stream);
}

void Program::multiply_by_hopper(Context& context, const Inputs& inputs,
                                 const kernels::Output& output, Stream stream) const {
  const auto& [a, b, c] = inputs;
  kernels::HopperArguments arguments =
      map_operands({a, b, c, lines_of_result(problem_, problem_.d)}, plan_, tiling_);
  arguments.schedule = tiling_.schedule();
  arguments.output = output;

  const HopperShape shape{plan_.tile_m, plan_.tile_n};
  const std::array cluster{count(plan_.cluster_m), count(plan_.cluster_n)};
  const u32 clusters = count(std::min(tiling_.jobs(), tiling_.resident));
  context.launch({.kernel = multiply_kernel(),
                  .grid = {cluster[0], cluster[1], clusters},
                  .threads = shape.threads(),
                  .cluster = cluster},
                 &arguments, stream);
}

void Program::reduce(Context& context, const kernels::Output& output, Stream stream) const {
  using Arguments = kernels::ReduceArguments;
  // Threads team up until each has few enough parts to have them all in flight at once.
  constexpr int kPartsPerThread = 4, kMaxTeamBits = 5;
  const std::int64_t parts = ceil_div(tiling_.steps, tiling_.share());
  u32 team_bits = 0;
  while (team_bits < kMaxTeamBits && (kPartsPerThread << team_bits) < parts) ++team_bits;
  const Arguments arguments{.schedule = tiling_.schedule(),
                            .output = output,
                            .tile_m = count(plan_.tile_m),
                            .tile_n = Divisor::of(plan_.tile_n),
                            .cluster_m = Divisor::of(tiling_.cluster_m),
                            .team_bits = team_bits};
  const std::int64_t elements = std::min<std::int64_t>(problem_.m, plan_.tile_m) * plan_.tile_n;
  const u32 pieces =
      count(ceil_div(elements, (Arguments::kThreads >> team_bits) * Arguments::kWidth));
  context.launch({reduce_kernel(),
                  {count(tiling_.cut()), pieces, arguments.schedule.cluster_size()},
                  Arguments::kThreads},
                 &arguments, stream);
}

}  // namespace wavemm::gpu
