#include "gpu/tiling.hpp"

#include <algorithm>
#include <bit>

#include "gpu/decode_plans.hpp"
#include "gpu/mixed_plans.hpp"
#include "gpu/small_plans.hpp"
#include "gpu/tiled_plans.hpp"

namespace wavemm::gpu {
namespace {

constexpr std::int64_t kMaxCount = (std::int64_t{1} << 31) - (1 << 16);

int blocks_per_unit(const Target& target, const Problem& problem, const Product& product,
                    const Plan& plan) {
  if (plan.is_small()) return small_blocks_per_unit(target, small_shape(target, problem, plan));
  if (plan.kernel == Kernel::decode) return decode_blocks_per_unit(target, problem, plan);
  if (plan.kernel == Kernel::mixed) return mixed_blocks_per_unit(target, plan);
  return plan.kernel == Kernel::tiled ? tiled_blocks_per_unit(target, product, plan) : 1;
}

std::int64_t whole_patches(const Plan& plan, const Tiling& tiling) {
  if (plan.stream_k > 0 && tiling.steps > 0) return tiling.patches / plan.stream_k * plan.stream_k;
  return tiling.slices == 1 ? tiling.patches : tiling.patches / tiling.resident * tiling.resident;
}

}  // namespace

Tiling::Tiling(const Facts& facts, const Problem& problem, const Plan& plan)
    : Tiling(facts, problem, plan, Product(facts.target, problem, plan)) {}

Tiling::Tiling(const Facts& facts, const Problem& problem, const Plan& plan, const Product& product)
    : cluster_m(std::max(plan.cluster_m, 1)),
      cluster_n(std::max(plan.cluster_n, 1)),
      resident(facts.multiprocessors * blocks_per_unit(facts.target, problem, product, plan) /
               (cluster_m * cluster_n)),
      patches_m(ceil_div(problem.m, std::int64_t{plan.tile_m} * cluster_m)),
      patches_n(ceil_div(product.n, std::int64_t{plan.tile_n} * cluster_n)),
      patches(patches_m * patches_n * ceil_div(problem.batches, std::max(plan.matrices, 1))),
      steps(ceil_div(product.k, plan.tile_k)),
      band(std::min<std::int64_t>(plan.band, patches_m)),
      slices(std::max<std::int64_t>(std::min<std::int64_t>(plan.split_k, steps), 1)),
      whole(whole_patches(plan, *this)),
      streams(whole < patches ? plan.stream_k : 0),
      chiplets(facts.target.chiplets) {}

bool Tiling::countable() const {
  return jobs() <= kMaxCount && steps <= kMaxCount && streams * steps <= kMaxCount;
}

kernels::Schedule Tiling::schedule() const {
  const auto count = [](std::int64_t value) { return static_cast<kernels::u32>(value); };
  const auto divisor = [&](std::int64_t value) {
    return kernels::Divisor::of(std::max(count(value), 1U));
  };
  return {.jobs = count(jobs()),
          .whole = count(whole),
          .slices = count(slices),
          .steps = count(steps),
          .steps_per_slice = count(steps / slices),
          .longer_slices = count(steps % slices),
          .cluster_m = count(cluster_m),
          .cluster_n = count(cluster_n),
          .patches_n = count(patches_n),
          .full_bands = count(patches_m / band),
          .cut_patches = divisor(cut()),
          .per_batch = divisor(patches_m * patches_n),
          .per_band = divisor(band * patches_n),
          .band_rows = divisor(band),
          .last_band_rows = divisor(patches_m % band),
          .streams = count(streams),
          .share = divisor(share()),
          .patch_steps = divisor(steps),
          .chiplet_bits = count(std::countr_zero(count(chiplets)))};
}

}  // namespace wavemm::gpu
