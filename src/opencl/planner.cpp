#include "opencl/planner.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <string>

#include "core/formatted.hpp"

namespace wavemm::opencl {
namespace {

constexpr int kBand = 8;
constexpr int kMostSplit = 256;
constexpr double kMostGroups = 0x1p31 - 1;

struct Shape {
  int tile_m, tile_n, tile_k, share_m, share_n;
};

/// For f32. f64 has half the columns in a share, or on a CPU in a tile too.
constexpr std::array kGpuShapes{Shape{128, 128, 16, 8, 8}, Shape{128, 128, 8, 8, 8},
                                Shape{128, 64, 16, 8, 4},  Shape{64, 64, 16, 4, 4},
                                Shape{32, 32, 32, 2, 4},   Shape{8, 64, 32, 1, 4},
                                Shape{64, 8, 32, 1, 4},    Shape{16, 16, 8, 2, 4}};
/// Their columns count vectors.
constexpr std::array kCpuShapes{Shape{128, 8, 32, 8, 2}, Shape{16, 4, 16, 2, 1}};

Type sum_of(const Problem& p) { return wide_sum_of(p.a.type); }

double groups_of(const Problem& p, const Plan& plan) {
  return static_cast<double>(ceil_div(p.m, plan.tile_m) * ceil_div(p.n, plan.tile_n) * p.batches) *
         plan.split_k;
}

/// Empty if the plan is valid.
std::string fault_of(const Facts& facts, const Problem& p, const Plan& plan) {
  const Plan used{.kernel = Kernel::tiled,
                  .tile_m = plan.tile_m,
                  .tile_n = plan.tile_n,
                  .tile_k = plan.tile_k,
                  .stages = plan.stages,
                  .share_m = plan.share_m,
                  .share_n = plan.share_n,
                  .band = plan.band,
                  .split_k = plan.split_k};
  if (plan != used) {
    return "OpenCL has kernel=tiled, with tile_m, tile_n, tile_k, stages, share_m, share_n, band "
           "and split_k";
  }
  const auto is_power = [](int value, int least, int most) {
    return value >= least && value <= most && std::has_single_bit(static_cast<unsigned>(value));
  };
  if (!is_power(plan.tile_m, 4, 256) || !is_power(plan.tile_n, 4, 256) ||
      !is_power(plan.tile_k, 8, 64))
    return "tile_m and tile_n must be powers of two from 4 to 256, and tile_k from 8 to 64";
  if (!is_power(plan.share_m, 1, std::min(plan.tile_m / 2, 16)) ||
      !is_power(plan.share_n, 2, std::min(plan.tile_n, 64)))
    return "share_m must be a power of two up to 16 and half the tile, and share_n from 2 to 64 "
           "and the tile";
  if (plan.stages != 1 && plan.stages != 2) return "stages must be 1 or 2";
  if (plan.band < 1) return "band must be 1 or more";
  if (plan.split_k < 1 || plan.split_k > kMostSplit) return "split_k must be from 1 to 256";

  const int items = items_of(plan);
  if (items < 8 || items > facts.most_items) {
    return formatted("it has {} work-items, and must have 8 to {}", items, facts.most_items);
  }
  const int step = std::min(plan.tile_m, plan.tile_n) * plan.tile_k;
  if (step < items) return "a step of A or B has fewer elements than there are work-items";
  const std::int64_t sum = bytes_of(sum_of(p));
  const std::int64_t local = sum * plan.stages * plan.tile_k * (plan.tile_m + plan.tile_n + 8);
  if (local > facts.local_bytes) {
    return formatted("it needs {} bytes of local memory, of {}", local, facts.local_bytes);
  }
  const double parts = static_cast<double>(p.m * p.n * p.batches) * plan.split_k;
  if (plan.split_k > 1 && parts * static_cast<double>(sum) > kScratchBytes) {
    return formatted("the parts of k take more than {} bytes", kScratchBytes);
  }
  return groups_of(p, plan) > kMostGroups ? "it has more than 2^31 tiles" : "";
}

/// In multiply-adds of one unit. The rates are fitted to an H100.
double cost_of(const Facts& facts, const Problem& p, const Plan& plan) {
  constexpr double kPerLocalLoad = 1, kPerStaged = 8, kPerStored = 48, kSecondLaunch = 1e6;
  constexpr double kItemsToHideLatency = 256;
  const int width = facts.is_cpu ? width_of(facts, sum_of(p), plan) : 1;
  const double outputs = plan.tile_m * plan.tile_n;
  const double per_k = outputs / width + kPerStaged * (plan.tile_m + plan.tile_n) +
                       kPerLocalLoad * items_of(plan) * (plan.share_m + 1.0 * plan.share_n / width);
  const auto k = static_cast<double>(round_up(ceil_div(p.k, plan.split_k), plan.tile_k));
  const double rounds = std::ceil(groups_of(p, plan) / facts.units);
  const double idle = facts.is_cpu ? 1 : 1 + kItemsToHideLatency / (4 * rounds * items_of(plan));
  const double adding = kSecondLaunch + kPerStored * outputs * rounds;
  return rounds * (k * per_k + kPerStored * outputs) * idle + (plan.split_k > 1 ? adding : 0);
}

Plan plan_of(const Facts& facts, Type sum, Shape shape) {
  if (facts.is_cpu) {
    const int lanes = facts.vector_bytes / bytes_of(sum);
    shape.tile_n *= lanes;
    shape.share_n *= lanes;
    if (facts.vector_bytes < 64) shape.share_m = std::min(shape.share_m, 4);  // 16 registers.
  } else if (sum == Type::f64 && shape.share_m * shape.share_n > 32) {
    shape.tile_n /= 2;
    shape.share_n /= 2;
  }
  return {.kernel = Kernel::tiled,
          .tile_m = shape.tile_m,
          .tile_n = shape.tile_n,
          .tile_k = shape.tile_k,
          .stages = facts.is_cpu ? 1 : 2,
          .share_m = shape.share_m,
          .share_n = shape.share_n,
          .band = kBand,
          .split_k = 1};
}

}  // namespace

int items_of(const Plan& plan) { return plan.tile_m / plan.share_m * (plan.tile_n / plan.share_n); }

int width_of(const Facts& facts, Type sum, const Plan& plan) {
  return std::min(plan.share_n, facts.vector_bytes / bytes_of(sum));
}

void check_supported(const Facts& facts, const Problem& p) {
  for (const Operand* x : {&p.a, &p.b, &p.c, &p.d}) {
    if (x->type > Type::bf16) {
      fail(WAVEMM_UNSUPPORTED, "OpenCL takes f32, f64, f16 and bf16, not {}", name_of(x->type));
    }
    if (x->indirect) fail(WAVEMM_UNSUPPORTED, "OpenCL takes no array of pointers");
  }
  const Fusion& f = p.fused();
  if (f.gated() || f.before.given() || f.scale != nullptr || f.amax != nullptr ||
      f.a_scales.given() || f.b_scales.given() || f.grouped() || f.invariant) {
    fail(WAVEMM_UNSUPPORTED, "OpenCL fuses only a bias and an activation, but this product has{}",
         to_string(f));
  }
  if (p.a.type == Type::f64 && !facts.has_f64) {
    fail(WAVEMM_UNSUPPORTED, "this OpenCL device has no f64");
  }
  if (p.k >= std::int64_t{1} << 33) fail(WAVEMM_UNSUPPORTED, "OpenCL takes a k under 2^33");
}

std::vector<Plan> plans_for(const Facts& facts, const Problem& problem) {
  constexpr int kShallowestPart = 128;
  std::vector<Plan> plans;
  for (const Shape& shape : facts.is_cpu ? std::span<const Shape>(kCpuShapes) : kGpuShapes) {
    Plan best = plan_of(facts, sum_of(problem), shape);
    if (!fault_of(facts, problem, best).empty()) continue;
    plans.push_back(best);
    for (Plan split = best; ++split.split_k <= problem.k / kShallowestPart;) {
      if (!fault_of(facts, problem, split).empty()) break;
      if (cost_of(facts, problem, split) < cost_of(facts, problem, best)) best = split;
    }
    if (best.split_k > 1) plans.push_back(best);
  }
  if (plans.empty()) {
    fail(WAVEMM_UNSUPPORTED,
         "D has over 2^31 tiles, or the OpenCL device's work-groups are too small");
  }
  std::ranges::stable_sort(plans, {},
                           [&](const Plan& plan) { return cost_of(facts, problem, plan); });
  return plans;
}

void check_plan(const Facts& facts, const Problem& problem, const Plan& plan) {
  const std::string fault = fault_of(facts, problem, plan);
  require_of_plan(fault.empty(), "{}", fault);
}

}  // namespace wavemm::opencl
