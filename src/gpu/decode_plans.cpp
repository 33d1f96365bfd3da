#include "gpu/decode_plans.hpp"

#include <algorithm>
#include <bit>
#include <string_view>

#include "gpu/estimate.hpp"

namespace wavemm::gpu {
namespace {

using kernels::DecodeShape;
using kernels::u32;

constexpr int kMaxLead = 32, kMaxThreads = 512;
constexpr std::int64_t kMaxLineBytes = 1 << 22;

/// Empty if the decode kernel can take the problem.
std::string_view obstacle_to_decode(const Facts& facts, const Problem& p) {
  if (!p.has_integer_weights()) return "B is not integer weights";
  if (!facts.trusts_matrix_unit || !facts.target.has_matrix_unit(p.a.type)) {
    return "the GPU has no working matrix instruction";
  }
  const Fusion& fusion = p.fused();
  if (p.k % DecodeShape::kSlice != 0 || fusion.b_scales.k_block % DecodeShape::kLeastGroup != 0) {
    return "k must be a multiple of 128, and the scales' blocks of 32";
  }
  const auto in_whole_loads = [](const Operand& lines) {
    const auto starts =
        reinterpret_cast<std::intptr_t>(lines.data) * 8 |
        (lines.row_stride | lines.batch_stride | lines.offset) * bits_of(lines.type);
    return !lines.indirect && lines.col_stride == 1 && starts % 128 == 0 && lines.row_stride >= 0 &&
           lines.row_stride * bits_of(lines.type) / 8 <= kMaxLineBytes;
  };
  if (!in_whole_loads(p.a) || !in_whole_loads(p.b.transposed()) || p.k > kMaxLineBytes) {
    return "A and B must be dense along k, in lines on multiples of 16 bytes and at most 4 MiB "
           "apart";
  }
  return has_short_scales(p) ? "" : "the scales span 2^31 elements";
}

/// A guess, for each lane.
int registers_for(const Target& target, const Problem& problem, const Plan& plan) {
  const int holders = target.family == Family::rdna3 ? 16 : target.wave_size;
  const int sums = plan.tile_m * plan.share_n / target.wave_size;
  const int weights = plan.share_n * DecodeShape::kSlice * bits_of(problem.b.type) / 32 / holders;
  return static_cast<int>(round_up(sums + 2 * weights + 2 * plan.share_n * 32 / holders + 24, 8));
}

int waves_per_unit(const Target& target, const Problem& problem, const Plan& plan) {
  return target.waves_that_fit(registers_for(target, problem, plan));
}

std::string_view fault_of(const Target& target, const Problem& problem, const Plan& plan) {
  if ((plan.tile_m != 16 && plan.tile_m != 32 && plan.tile_m != 64) ||
      (plan.share_n != 16 && plan.share_n != 32)) {
    return "tile_m must be 16, 32 or 64, and share_n 16 or 32";
  }
  if (plan.tile_n < 1 || plan.tile_n > kMaxThreads || plan.tile_n % plan.share_n != 0 ||
      plan.tile_k < 1 || plan.tile_k > 16 * DecodeShape::kSlice ||
      plan.tile_k % DecodeShape::kSlice != 0) {
    return "tile_n must be a multiple of share_n up to 512, and tile_k of 128 up to 2048";
  }
  const DecodeShape shape = decode_shape(plan);
  if (shape.waves() * target.wave_size > kMaxThreads ||
      registers_for(target, problem, plan) > 248 ||
      shape.waves() > waves_per_unit(target, problem, plan)) {
    return "its waves need more than 512 threads, or more registers than there are";
  }
  if (shape.shared_bytes() > target.shared_bytes_per_block)
    return "it needs more shared memory than a block has";
  return plan.stages <= kMaxLead ? "" : "stages must be at most 32";
}

class DecodeEstimate : public Estimate {
 public:
  using Estimate::Estimate;

  /// In cycles of one unit, fitted to an H200. Activations cost much, probably since every block
  /// asks L2 for the same few lines at once.
  [[nodiscard]] double total_us() const {
    constexpr double kStartUs = 2.2, kMostRampUs = 6, kStepLatency = 246, kPerSlice = 115,
                     kPerActivation = 0.208;
    constexpr double kPerNibble = 0.0159, kPerByte = 0.0769, kMatrixEfficiency = 0.49;
    const DecodeShape shape = decode_shape(plan_);
    const double bytes = bits_of(problem_.b.type) / 8.0;
    const std::int64_t in_turn = ceil_div(tiling_.patches, facts_.multiprocessors);
    const std::int64_t together = std::min(in_turn, tiling_.resident / facts_.multiprocessors);
    const std::int64_t waves = together * shape.waves();
    const double arithmetic =
        real(plan_.tile_n) * plan_.tile_k * real(round_up(waves, 4)) / real(waves) *
        ((bytes < 1 ? kPerNibble : kPerByte) +
         plan_.tile_m / (kMatrixEfficiency * facts_.target.matrix_rate(recipe_.a)));
    const double step = real(in_turn) * (arithmetic + kPerSlice * shape.waves_k()) +
                        real(ceil_div(in_turn, together)) * kStepLatency +
                        real(tiling_.patches) / facts_.multiprocessors * kPerActivation *
                            rows_inside_ * plan_.tile_k;
    const double dram_us =
        real(problem_.batches * problem_.n) * real(problem_.k) * bytes / dram_bytes_per_us();
    return kStartUs + std::min(kMostRampUs, 2 * dram_us) +
           overlapped(real(tiling_.steps) * step / kCyclesPerUs, dram_us);
  }
};

}  // namespace

std::vector<Plan> decode_plans(const Facts& facts, const Problem& problem) {
  std::vector<Plan> plans;
  if (!obstacle_to_decode(facts, problem).empty()) return plans;
  const std::int64_t rows = typical_group(problem).m;
  for (const int tile_m : {16, 32, 64}) {
    if (tile_m >= 2 * std::max<std::int64_t>(rows, 16)) break;
    // Widths that are no power of two let one round of blocks fill the GPU.
    for (const int tile_n : {16, 32, 48, 64, 96, 112, 128, 160, 192, 224, 256}) {
      for (const int waves_k : {1, 2, 4, 8, 16}) {
        const Plan plan{.kernel = Kernel::decode,
                        .tile_m = tile_m,
                        .tile_n = tile_n,
                        .tile_k = waves_k * DecodeShape::kSlice,
                        .stages = facts.target.is_nvidia() ? 4 : 0,
                        .share_n = tile_n % 32 == 0 ? 32 : 16};
        const bool is_useful =
            plan.tile_k < 2 * problem.k && (tile_n == 16 || tile_n < 2 * problem.n);
        if (is_useful && fault_of(facts.target, problem, plan).empty()) plans.push_back(plan);
      }
    }
  }
  return plans;
}

Plan checked_decode_plan(const Facts& facts, const Problem& problem, const Plan& plan) {
  const std::string_view obstacle = obstacle_to_decode(facts, problem);
  require_of_plan(obstacle.empty(), "the decode kernel does not apply: {}", obstacle);
  const std::string_view fault = fault_of(facts.target, problem, plan);
  require_of_plan(fault.empty(), "{}", fault);
  return {.kernel = Kernel::decode,
          .tile_m = plan.tile_m,
          .tile_n = plan.tile_n,
          .tile_k = plan.tile_k,
          .stages = plan.stages,
          .share_n = plan.share_n};
}

int decode_blocks_per_unit(const Target& target, const Problem& problem, const Plan& plan) {
  const DecodeShape shape = decode_shape(plan);
  return std::max(std::min(target.blocks_that_fit(shape.shared_bytes()),
                           waves_per_unit(target, problem, plan) / shape.waves()),
                  1);
}

double decode_us(const Facts& facts, const Problem& problem, const Plan& plan) {
  return DecodeEstimate(facts, problem, plan).total_us();
}

KernelSpec decode_kernel(const Target& target, const Problem& problem, const Plan& plan) {
  return {.kind = KernelSpec::Kind::decode,
          .input = problem.a.type,
          .given_b = problem.b.type,
          .result = result_class_of(problem.d.type),
          .dense_k_a = true,
          .dense_k_b = true,
          .tile_m = plan.tile_m,
          .tile_n = plan.tile_n,
          .tile_k = plan.tile_k,
          .share_n = plan.share_n,
          .planned_shared_bytes = decode_shape(plan).shared_bytes(),
          .blocks_per_unit = target.is_nvidia() ? decode_blocks_per_unit(target, problem, plan) : 1,
          .steps = steps_when_running(problem),
          .grouping = problem.fused().grouping,
          .zeros = problem.fused().zeros.given()};
}

void multiply_by_decode(Context& context, const Facts& facts, const Problem& problem,
                        const Plan& plan, const Tiling& tiling, const kernels::Output& output,
                        Stream stream) {
  const auto blocks = static_cast<u32>(problem.fused().grouped() ? tiling.resident : tiling.jobs());
  const kernels::DecodeArguments arguments{
      .a = factor_of(problem, problem.a),
      .b = factor_of(problem, problem.b.transposed()),
      .slices = static_cast<u32>(problem.k / DecodeShape::kSlice),
      .lead = static_cast<u32>(plan.stages),
      .blocks = blocks,
      .early_blocks = static_cast<u32>(tiling.resident),
      .schedule = tiling.schedule(),
      .output = output};
  context.launch({decode_kernel(facts.target, problem, plan),
                  {blocks, 1, 1},
                  decode_shape(plan).waves() * facts.target.wave_size},
                 &arguments, stream);
}

}  // namespace wavemm::gpu
