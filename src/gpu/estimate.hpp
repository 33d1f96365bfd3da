// The cost model: a plan's expected time in microseconds, good for ranking and not as a promise.
#pragma once

#include <algorithm>
#include <cmath>

#include "gpu/recipe.hpp"
#include "gpu/tiling.hpp"

namespace wavemm::gpu {

double hopper_us(const Facts& facts, const Problem& problem, const Plan& plan);
double tiled_us(const Facts& facts, const Problem& problem, const Plan& plan);
double decode_us(const Facts& facts, const Problem& problem, const Plan& plan);
double mixed_us(const Facts& facts, const Problem& problem, const Plan& plan);
double small_us(const Facts& facts, const Problem& problem, const Plan& plan);

// Fitted to an H100.
inline constexpr double kCyclesPerUs = 1800;
inline constexpr double kSplitSectorSurcharge = 0.959;
inline constexpr double kReduceStartUs = 1.88, kReduceShareOfDram = 0.596;
inline constexpr double kPackStartUs = 1.7, kPackShareOfDram = 0.833;
/// Cycles of one unit to convert an integer weight: alone, measured on an H200, and as one of a
/// dense run, estimated from its instructions.
inline constexpr double kPerLoneWeight = 0.62, kPerDenseWeight = 0.21;
inline constexpr double kTransposingWeight = 1.17;
inline constexpr double kMissRate = 0.601;  ///< Of a round's inputs, once A and B outgrow L2.
inline constexpr double kStreamedMissRate = 1.03;
inline constexpr double kIdleKernelUs = 2.33;  ///< For the one that follows a split into bf16.

inline double real(std::int64_t value) { return static_cast<double>(value); }

/// The time of activities that overlap: the longest, and a little more if others come close.
template <class... Times>
double overlapped(Times... times) {
  const auto square = [](double x) { return x * x; };
  return std::sqrt(std::sqrt(std::sqrt((square(square(square(times))) + ...))));
}

/// The costs that do not depend on the kernel that multiplies.
class Estimate {
 public:
  Estimate(const Facts& facts, const Problem& problem, const Plan& plan)
      : facts_(facts),
        problem_(problem),
        plan_(plan),
        recipe_(facts.target, problem, plan),
        tiling_(facts, problem, plan, recipe_),
        blocks_(tiling_.cluster_m * tiling_.cluster_n),
        rows_inside_(real(problem.m) / real(tiling_.patches_m * tiling_.cluster_m)),
        cols_inside_(real(recipe_.n) / real(tiling_.patches_n * tiling_.cluster_n)) {}

 protected:
  [[nodiscard]] double tile_elements() const { return real(plan_.tile_m) * plan_.tile_n; }
  [[nodiscard]] double dram_bytes_per_us() const {
    return facts_.target.dram_bytes_per_cycle * kCyclesPerUs;
  }

  // The extent of the patches that are in flight together.
  [[nodiscard]] double patches_across() const {
    return std::clamp(real(tiling_.resident) / real(tiling_.band), 1.0, real(tiling_.patches_n));
  }
  [[nodiscard]] double patches_down() const {
    return std::clamp(real(tiling_.resident) / real(tiling_.patches_n), real(tiling_.band),
                      real(tiling_.patches_m));
  }

  /// The whole jobs and then the cut ones, each beside their share of the traffic to DRAM.
  /// `cycles_for(jobs, steps, cut)` is the time that the GPU takes for so many jobs of that length.
  template <class Cycles>
  [[nodiscard]] double rounds_us(Cycles cycles_for) const {
    const double dram_us_per_patch = dram_bytes() / dram_bytes_per_us() / real(tiling_.patches);
    const auto phase = [&](std::int64_t patches, std::int64_t jobs, std::int64_t steps, bool cut) {
      const double busy = cycles_for(jobs, real(steps), cut) / kCyclesPerUs;
      const double dram =
          std::max(dram_us_per_patch, cut ? streamed_us_per_patch() : 0) * real(patches);
      return std::cbrt(busy * busy * busy + dram * dram * dram);
    };
    return phase(tiling_.whole, tiling_.whole, tiling_.steps, false) +
           phase(tiling_.cut(), tiling_.streams > 0 ? tiling_.streams : tiling_.partial_jobs(),
                 tiling_.share(), true);
  }

  /// Stream-K's blocks are at different places along k, so they share only what L2 can keep.
  [[nodiscard]] double streamed_us_per_patch() const {
    const double line_bytes = real(recipe_.k) * recipe_.bytes();
    const double kept = facts_.usable_l2_bytes() / (real(problem_.m + recipe_.n) * line_bytes);
    if (tiling_.streams == 0 || kept >= 1) return 0;
    return kStreamedMissRate * (1 - kept) * (rows_inside_ + cols_inside_) * line_bytes /
           dram_bytes_per_us();
  }

  [[nodiscard]] double dram_bytes() const {
    const double line_bytes = real(recipe_.k) * recipe_.bytes();
    double inputs = real(problem_.m + recipe_.n) * line_bytes;
    const double rounds = real(tiling_.patches_m * tiling_.patches_n) / real(tiling_.resident);
    if (inputs > facts_.usable_l2_bytes() && rounds > 1) {
      const double lines = real(tiling_.band) * plan_.tile_m * tiling_.cluster_m +
                           patches_across() * plan_.tile_n * tiling_.cluster_n;
      inputs = std::max(inputs, kMissRate * rounds * lines * line_bytes);
    }
    const double passes =
        (problem_.reads_c() ? 2 : 1) + (recipe_.d.aligned_to(32) ? 0 : kSplitSectorSurcharge);
    return real(problem_.batches) *
           (inputs + passes * real(problem_.m * problem_.n) * bytes_of(problem_.d.type));
  }

  [[nodiscard]] double pack_us() const {
    double bytes = 0;
    for (std::size_t i = 0; i < recipe_.packed.size(); ++i) {
      if (!recipe_.packed[i]) continue;
      const Lines& from = recipe_.given[i];
      bytes += real(recipe_.read[i].bytes()) * (from.denser_across() ? kTransposingWeight : 1) +
               real(from.length) * real(from.count * from.batches) * bits_of(from.operand.type) / 8;
    }
    if (bytes == 0) return 0;
    return kPackStartUs + (recipe_.planes > 1 ? kIdleKernelUs : 0) +
           std::max(bytes / (kPackShareOfDram * dram_bytes_per_us()), dequantizing_us());
  }

  [[nodiscard]] double dequantizing_us() const {
    if (!problem_.has_integer_weights()) return 0;
    const Lines& weights = recipe_.given[1];
    return real(weights.length) * real(weights.count * weights.batches) *
           (problem_.b.row_stride == 1 ? kPerDenseWeight : kPerLoneWeight) /
           (facts_.multiprocessors * kCyclesPerUs);
  }

  [[nodiscard]] double reduce_us() const {
    const std::int64_t parts =
        tiling_.streams > 0 ? tiling_.streams + tiling_.cut() : tiling_.partial_jobs();
    const double sums = real(parts) * blocks_ * rows_inside_ * cols_inside_;
    return sums == 0 ? 0
                     : kReduceStartUs + sums * bytes_of(recipe_.sum()) /
                                            (kReduceShareOfDram * dram_bytes_per_us());
  }

  const Facts& facts_;
  const Problem& problem_;
  const Plan& plan_;
  Recipe recipe_;
  Tiling tiling_;
  double blocks_;                     ///< In a cluster.
  double rows_inside_, cols_inside_;  ///< Of the average tile.
};

}  // namespace wavemm::gpu
