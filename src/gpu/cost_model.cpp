// Rates that are not the hardware's own were fitted to H100 timings of many plans on 580 random
// problems. They are in cycles of one multiprocessor, unless named otherwise. A row is 128 bytes.
#include "gpu/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/lines.hpp"
#include "gpu/tiling.hpp"

namespace wavemm::gpu {
namespace {

constexpr double kCyclesPerUs = 1800;
constexpr double kDramBytesPerUs = 3e6;
constexpr double kMultiplyAddsPerCycle = 2048;

constexpr double kLoadLatency = 800;
constexpr double kIssuePerRow = 1.1, kIssuePerStraddlingRow = 3.5;
constexpr double kLandingPerRow = 1.6;
constexpr double kL2RowsPerCycle = 31.4, kStraddlingRowWeight = 1.21;
constexpr double kMostMerged = 1.36, kReadersForHalfOfThat = 3.8;
constexpr double kZeroFillPerRow = 4.8;

constexpr double kPerJob = 410, kPerJobOfThreeConsumers = 900;
constexpr double kStorePerElement = 0.065, kLaneStorePerElement = 0.19;
constexpr double kPartialPerElement = 0.16, kLoadPerElementOfC = 0.01;
constexpr double kSplitSectorSurcharge = 0.87;

constexpr double kHopperStartUs = 1.4, kClusterStartUs = 0.07;
constexpr double kReduceStartUs = 1.6, kReduceBytesPerUs = 2.1e6;
constexpr double kPackStartUs = 2.4, kPackBytesPerUs = 1.4e6;
constexpr double kFmaStartUs = 3.7, kFmaPerStep = 1220, kFmaPerJob = 1050;

double real(std::int64_t value) { return static_cast<double>(value); }

/// The time of activities that overlap: the longest, and a little more if others come close.
template <class... Times>
double overlapped(Times... times) {
  const auto square = [](double x) { return x * x; };
  return std::sqrt(std::sqrt(std::sqrt((square(square(square(times))) + ...))));
}

/// What one block's loads of A or B cost at each step.
struct Feed {
  /// `readers` clusters need each tile at once, and `peers` blocks of each.
  Feed(const Lines& given, std::int64_t extent, int tile, int peers, double readers) {
    const Lines lines = given.mappable() ? given : given.packed(nullptr);
    const bool straddles = !lines.aligned_to(128);
    rows = real(std::min<std::int64_t>(lines.along_k ? extent : round_up(extent, 64), tile));
    issued_rows = rows / peers;
    issue_cycles = issued_rows * (straddles ? kIssuePerStraddlingRow : kIssuePerRow);
    // Neighbours' plain requests for a row merge on their way to L2. Multicast ones do not.
    const double merged =
        peers == 1 ? kMostMerged * (readers - 1) / (readers + kReadersForHalfOfThat) : 0;
    l2_rows = real(extent) / real(ceil_div(extent, tile)) / peers *
              (straddles ? kStraddlingRowWeight : 1) / (1 + merged);
  }

  double rows, issued_rows, issue_cycles, l2_rows;
};

class Estimate {
 public:
  Estimate(const Facts& facts, const Problem& problem, const Plan& plan)
      : facts_(facts),
        problem_(problem),
        plan_(plan),
        tiling_(facts, problem, plan),
        d_(lines_of_result(problem, problem.d)),
        blocks_(tiling_.cluster_m * tiling_.cluster_n),
        rows_inside_(real(problem.m) / real(tiling_.patches_m * tiling_.cluster_m)),
        cols_inside_(real(problem.n) / real(tiling_.patches_n * tiling_.cluster_n)) {}

  [[nodiscard]] double fma_us() const {
    return kFmaStartUs + reduce_us() + rounds_us([&](double steps, double active, bool /*cut*/) {
             return steps * kFmaPerStep * std::max(active / facts_.multiprocessors, 1.0) +
                    kFmaPerJob;
           });
  }

  [[nodiscard]] double hopper_us() const {
    const Feed a(lines_of_a(problem_), problem_.m, plan_.tile_m, plan_.cluster_n, patches_across());
    const Feed b(lines_of_b(problem_), problem_.n, plan_.tile_n, plan_.cluster_m, patches_down());
    const double main_us = rounds_us([&](double steps, double active, bool cut) {
      return hopper_job(a, b, steps, active, cut);
    });
    const double last_store_us =
        kStorePerElement * rows_inside_ * plan_.tile_n * width() / kCyclesPerUs;
    return kHopperStartUs + (blocks_ > 1 ? kClusterStartUs : 0) + pack_us() +
           main_us * throttling(main_us) + (tiling_.cut() > 0 ? reduce_us() : last_store_us);
  }

 private:
  [[nodiscard]] double tile_elements() const { return real(plan_.tile_m) * plan_.tile_n; }
  [[nodiscard]] double mma_step() const {
    return tile_elements() * plan_.tile_k / kMultiplyAddsPerCycle;
  }
  /// The size of D's elements, relative to the 16-bit ones of the fit.
  [[nodiscard]] double width() const { return bytes_of(problem_.d.type) / 2.0; }

  // The extent of the patches that are in flight together.
  [[nodiscard]] double patches_across() const {
    return std::clamp(real(tiling_.resident) / real(tiling_.band), 1.0, real(tiling_.patches_n));
  }
  [[nodiscard]] double patches_down() const {
    return std::clamp(real(tiling_.resident) / real(tiling_.patches_n), real(tiling_.band),
                      real(tiling_.patches_m));
  }

  /// The whole jobs and then the cut ones, each beside their share of the traffic to DRAM.
  template <class JobCycles>
  [[nodiscard]] double rounds_us(JobCycles job_cycles) const {
    const double dram_us_per_patch = dram_bytes() / kDramBytesPerUs / real(tiling_.patches);
    const auto phase = [&](std::int64_t patches, std::int64_t slices) {
      const std::int64_t jobs = patches * slices;
      const double active = real(std::min(jobs, tiling_.resident)) * blocks_;
      const double busy = real(ceil_div(jobs, tiling_.resident)) / kCyclesPerUs *
                          job_cycles(real(ceil_div(tiling_.steps, slices)), active, slices > 1);
      const double dram = dram_us_per_patch * real(patches);
      return std::cbrt(busy * busy * busy + dram * dram * dram);
    };
    return phase(tiling_.whole, 1) + phase(tiling_.cut(), tiling_.slices);
  }

  [[nodiscard]] double hopper_job(const Feed& a, const Feed& b, double steps, double active,
                                  bool cut) const {
    const double step = overlapped(
        mma_step(), a.issue_cycles + b.issue_cycles, kLandingPerRow * (a.rows + b.rows),
        (a.l2_rows + b.l2_rows) * active / kL2RowsPerCycle, kLoadLatency / (plan_.stages - 1));
    const double multiply = steps * step + (plan_.tile_m > 128 ? kPerJobOfThreeConsumers : kPerJob);
    if (cut) return multiply + kPartialPerElement * rows_inside_ * plan_.tile_n;

    const double past_k = real(tiling_.steps) - real(problem_.k) / plan_.tile_k;
    const double zero_fill = kZeroFillPerRow * past_k * (a.issued_rows + b.issued_rows) * active /
                             facts_.multiprocessors;
    const double load_c = problem_.reads_c() ? kLoadPerElementOfC * tile_elements() * width() : 0;
    const double store = rows_inside_ * cols_inside_ *
                         (d_.mappable() ? kStorePerElement * width() : kLaneStorePerElement);
    return overlapped(multiply + zero_fill + load_c, store);
  }

  [[nodiscard]] double dram_bytes() const {
    constexpr double kMissRate = 0.6;  // Of a round's inputs, once A and B outgrow L2.
    const double line_bytes = real(problem_.k) * bytes_of(problem_.a.type);
    double inputs = real(problem_.m + problem_.n) * line_bytes;
    const double rounds = real(tiling_.patches_m * tiling_.patches_n) / real(tiling_.resident);
    if (inputs > facts_.usable_l2_bytes() && rounds > 1) {
      const double lines = real(tiling_.band) * plan_.tile_m * tiling_.cluster_m +
                           patches_across() * plan_.tile_n * tiling_.cluster_n;
      inputs = std::max(inputs, kMissRate * rounds * lines * line_bytes);
    }
    const double passes =
        (problem_.reads_c() ? 2 : 1) + (d_.aligned_to(32) ? 0 : kSplitSectorSurcharge);
    return real(problem_.batches) *
           (inputs + passes * real(problem_.m * problem_.n) * bytes_of(problem_.d.type));
  }

  /// With busy matrix units the card is at its power limit, and moving data costs clock rate.
  [[nodiscard]] double throttling(double us) const {
    constexpr double kBase = 0.2, kPerRowPerCycle = 0.15, kPerReadOfA = 0.03;
    const double busy = mma_step() * real(tiling_.steps) * real(tiling_.patches) * blocks_ /
                        (facts_.multiprocessors * kCyclesPerUs * us);
    const double rows = real(plan_.tile_m) / plan_.cluster_n + real(plan_.tile_n) / plan_.cluster_m;
    return 1 + busy * busy *
                   (kBase + kPerRowPerCycle * rows / mma_step() + kPerReadOfA * 256 / plan_.tile_n);
  }

  [[nodiscard]] double pack_us() const {
    double bytes = 0;
    for (const Lines& input : inputs_of(problem_))
      bytes += input.needs_packing() ? real(input.packed_bytes()) : 0;
    return bytes == 0 ? 0 : kPackStartUs + bytes / kPackBytesPerUs;
  }

  [[nodiscard]] double reduce_us() const {
    const double sums =
        real(tiling_.cut() * tiling_.slices) * blocks_ * rows_inside_ * cols_inside_;
    return sums == 0 ? 0 : kReduceStartUs + sums * sizeof(float) / kReduceBytesPerUs;
  }

  const Facts& facts_;
  const Problem& problem_;
  const Plan& plan_;
  Tiling tiling_;
  Lines d_;
  double blocks_;                     ///< In a cluster.
  double rows_inside_, cols_inside_;  ///< Of the average tile.
};

}  // namespace

double estimated_us(const Facts& facts, const Problem& problem, const Plan& plan) {
  const Estimate estimate(facts, problem, plan);
  return plan.kernel == Kernel::fma ? estimate.fma_us() : estimate.hopper_us();
}

}  // namespace wavemm::gpu
