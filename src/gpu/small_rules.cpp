// What makes a plan of the tiny or the thin kernel valid.
#include <algorithm>
#include <bit>

#include "gpu/lines.hpp"
#include "gpu/small_launch.hpp"
#include "gpu/small_plans.hpp"

namespace wavemm::gpu {
namespace {

using kernels::SmallShape;

constexpr int kMaxSide = 1024, kMaxStages = 8, kMaxThreads = 512, kMaxMatrices = 512;
constexpr int kMaxSumRegisters = 64, kMaxUnstagedRegisters = 64, kMaxUnstagedK = 16384;

bool in_range(int value, int least, int most) { return value >= least && value <= most; }
bool power_of_two(int value) { return std::has_single_bit(static_cast<unsigned>(value)); }

int words_per_sum(const SmallShape& shape) { return shape.sum_bytes() / 4; }

/// A complex number need only be aligned to its parts, and only the GPU sees an array's addresses.
bool loads_whole(const Operand& input) {
  const auto address = reinterpret_cast<std::uintptr_t>(input.data);
  if (is_complex(input.type)) return !input.indirect && address % bytes_of(input.type) == 0;
  return input.type != Type::i4;
}

int sum_registers(const SmallShape& shape) {
  return shape.matrices_per_team() * shape.share_m * shape.share_n / shape.lanes() *
         words_per_sum(shape);
}

/// For what a thread reads of a step, if there are no stages.
int unstaged_registers(const SmallShape& shape) {
  return shape.tile_k / shape.parts() * (shape.share_m + shape.share_n) * words_per_sum(shape);
}

/// Empty if there is none.
std::string_view fault_of_fields(const Facts& facts, const Problem& problem, const Plan& plan) {
  if (!small_takes(problem)) {
    return "it takes no 4-bit type, integer weights, groups or scales along k, no k or alpha of 0, "
           "and only aligned, strided complex inputs";
  }
  if (plan.fma == 0 && !small_has_matrix_unit(facts, problem)) {
    return "it has no working matrix instruction for these types on this GPU; add fma=1";
  }
  if (!in_range(plan.tile_m, 1, kMaxSide) || !in_range(plan.tile_n, 1, kMaxSide) ||
      !in_range(plan.tile_k, 1, plan.stages == 0 ? kMaxUnstagedK : kMaxSide)) {
    return "tile_m, tile_n and tile_k must be 1 to 1024, or with no stages tile_k up to 16384";
  }
  if (plan.share_m < 1 || plan.tile_m % plan.share_m != 0 || plan.share_n < 1 ||
      plan.tile_n % plan.share_n != 0) {
    return "share_m and share_n must divide tile_m and tile_n";
  }
  if (plan.fma == 0 && (plan.share_m | plan.share_n | plan.tile_k) % 16 != 0) {
    return "without fma=1, share_m, share_n and tile_k must be multiples of 16";
  }
  if (!in_range(plan.stages, plan.kernel == Kernel::thin && plan.fma != 0 ? 0 : 1, kMaxStages)) {
    return "stages must be 1 to 8, or 0 for kernel=thin with fma=1";
  }
  if (!in_range(plan.threads, 1, kMaxThreads) || plan.threads % facts.target.wave_size != 0) {
    return "threads must make whole waves, and be at most 512";
  }
  if (plan.kernel == Kernel::tiny && !in_range(plan.matrices, 1, kMaxMatrices)) {
    return "matrices must be 1 to 512";
  }
  if (plan.split_k > 1 && !small_can_split(plan)) {
    return "split_k needs kernel=thin and a tile_n that is a multiple of 8";
  }
  return {};
}

std::string_view fault_of(const Facts& facts, const Problem& problem, const Plan& plan) {
  if (const auto fault = fault_of_fields(facts, problem, plan); !fault.empty()) return fault;
  const SmallShape shape = small_shape(facts.target, problem, plan);
  if (shape.teams() == 0) return "there are fewer workers than shares of the tile";
  if (shape.matrices > 1 && shape.matrices % shape.teams() != 0) {
    return "the workers cannot divide the matrices evenly";
  }
  if (shape.parts() > 1 && !(power_of_two(shape.shares()) && power_of_two(shape.threads))) {
    return "for workers to share k, threads and the tile's shares must be powers of two";
  }
  if (sum_registers(shape) > kMaxSumRegisters) return "a lane would have over 64 registers of sums";
  if (shape.stages == 0 &&
      (shape.tile_k % shape.parts() != 0 || unstaged_registers(shape) > kMaxUnstagedRegisters)) {
    return "with no stages, threads must divide tile_k evenly, and read at most 64 registers each";
  }
  // The first test keeps the second within an int.
  const int most_bytes = facts.target.shared_bytes_per_block;
  const std::int64_t staged_k = shape.stages == 0 ? 0 : shape.tile_k;
  if (staged_k * shape.matrices * (shape.tile_m + shape.tile_n) > most_bytes ||
      shape.shared_bytes() > most_bytes) {
    return "it needs more shared memory than a block has";
  }
  if (small_walk(problem, shape, false).threads == 0 ||
      small_walk(problem, shape, true).threads == 0) {
    return "there are too few threads to load a step of these operands";
  }
  // AMD launches under 2^32 threads. Half of that is left for slices of k.
  const std::int64_t blocks = ceil_div(problem.m, shape.tile_m) *
                              ceil_div(problem.n, shape.tile_n) *
                              ceil_div(problem.batches, shape.matrices);
  if (blocks > (std::int64_t{1} << 31) / shape.threads) return "it would launch over 2^31 threads";
  return {};
}

}  // namespace

bool small_takes(const Problem& problem) {
  return problem.k > 0 && !problem.fused().grouped() && !problem.scales_blocks() &&
         !problem.has_integer_weights() && loads_whole(problem.a) && loads_whole(problem.b);
}

bool small_has_matrix_unit(const Facts& facts, const Problem& problem) {
  // NVIDIA's units keep few bits of fp8 sums, which sm_90 is allowed for so much of k.
  constexpr int kShortSum = 128;
  const bool keeps_fp8 =
      !facts.target.is_nvidia() || (facts.target.is_hopper() && problem.k <= kShortSum);
  return facts.trusts_matrix_unit && facts.target.has_matrix_unit(real_type_of(problem.a.type)) &&
         facts.target.has_matrix_unit(real_type_of(problem.b.type)) &&
         (keeps_fp8 || !is_fp8(problem.a.type));
}

bool small_can_split(const Plan& plan) {
  return plan.kernel == Kernel::thin && plan.tile_n % kernels::ReduceArguments::kWidth == 0;
}

SmallShape small_shape(const Target& target, const Problem& problem, const Plan& plan) {
  return {.tile_m = plan.tile_m,
          .tile_n = plan.tile_n,
          .tile_k = plan.tile_k,
          .stages = plan.stages,
          .share_m = plan.share_m,
          .share_n = plan.share_n,
          .matrices = plan.kernel == Kernel::tiny ? plan.matrices : 1,
          .threads = plan.threads,
          .fma = plan.fma != 0,
          .wave_size = target.wave_size,
          .input_bytes = bytes_of(problem.a.type),
          .dense_k_a = whole_lines(problem, false).along_k,
          .dense_k_b = whole_lines(problem, true).along_k,
          .complex = is_complex(problem.a.type)};
}

int small_blocks_per_unit(const Target& target, const SmallShape& shape) {
  constexpr int kMostBlocks = 16;
  const int lines = shape.share_m + shape.share_n;
  const int for_operands = shape.stages == 0 ? unstaged_registers(shape) + 3 * lines
                           : shape.fma       ? 4 * lines
                           : shape.complex   ? 88
                                             : 24;
  const int registers =
      static_cast<int>(round_up(std::max(sum_registers(shape) + for_operands + 32, 64), 8));
  const int threads = target.waves_that_fit(registers) * target.wave_size;
  return std::clamp(std::min(target.blocks_that_fit(shape.shared_bytes()), threads / shape.threads),
                    1, kMostBlocks);
}

Plan checked_small_plan(const Facts& facts, const Problem& problem, const Plan& plan) {
  const std::string_view fault = fault_of(facts, problem, plan);
  require_of_plan(fault.empty(), "{}", fault);
  return {.kernel = plan.kernel,
          .tile_m = plan.tile_m,
          .tile_n = plan.tile_n,
          .tile_k = plan.tile_k,
          .stages = plan.stages,
          .share_m = plan.share_m,
          .share_n = plan.share_n,
          .matrices = plan.kernel == Kernel::tiny ? plan.matrices : 0,
          .fma = plan.fma != 0 ? 1 : 0,
          .threads = plan.threads};
}

bool offer_small_plan(std::vector<Plan>& plans, const Facts& facts, const Problem& problem,
                      const Plan& plan) {
  if (!fault_of(facts, problem, plan).empty()) return false;
  if (std::ranges::count(plans, plan) == 0) plans.push_back(plan);
  return true;
}

}  // namespace wavemm::gpu
