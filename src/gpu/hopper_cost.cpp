// Rates that are not the hardware's own were fitted to H100 timings of many plans on random
// problems. They are in cycles of one multiprocessor, unless named otherwise. A row is 128 bytes.
#include "gpu/estimate.hpp"
#include "gpu/hopper_plans.hpp"

namespace wavemm::gpu {
namespace {

constexpr double kPerPromotion = 100, kPerPromotedColumn = 0.609;

constexpr double kLoadLatency = 805;
constexpr double kIssuePerRow = 1.09, kIssuePerStraddlingRow = 2.78;
constexpr double kLandingPerRow = 1.55;
constexpr double kPerRowOfOddTile = 1.43;  ///< Across k, its boxes overlap and straddle.
constexpr double kL2RowsPerCycle = 37.2, kStraddlingRowWeight = 1.03;
constexpr double kMostMerged = 1.36, kReadersForHalfOfThat = 3.81;
constexpr double kZeroFillPerRow = 5.71, kZeroFillPerRowAlone = 1.86;

constexpr double kPerJob = 444, kPerJobOfThreeConsumers = 897, kPerJobOfOddTile = 1040;
constexpr double kStorePerElement = 0.0787, kLaneStorePerElement = 0.205;
constexpr double kLaneStorePerElementOfTallTile = 0.242;
constexpr double kPartialPerElement = 0.176, kLoadPerElementOfC = 0.0106;

constexpr double kHopperStartUs = 1.02, kClusterStartUs = 0.0607;

/// What one block's loads of A or B cost at each stage.
struct Feed {
  /// `readers` clusters need each tile at once, and `peers` blocks of each.
  Feed(const Lines& lines, std::int64_t extent, int tile, int peers, double readers) {
    const bool straddles = !lines.aligned_to(128);
    const double boxes = lines.along_k || tile % 64 == 0 ? 1 : kPerRowOfOddTile;
    rows =
        real(std::min<std::int64_t>(lines.along_k ? extent : round_up(extent, 64), tile)) * boxes;
    issued_rows = rows / peers;
    issue_cycles = issued_rows * (straddles ? kIssuePerStraddlingRow : kIssuePerRow);
    // Neighbours' plain requests for a row merge on their way to L2. Multicast ones do not.
    const double merged =
        peers == 1 ? kMostMerged * (readers - 1) / (readers + kReadersForHalfOfThat) : 0;
    l2_rows = real(extent) / real(ceil_div(extent, tile)) / peers * boxes *
              (straddles ? kStraddlingRowWeight : 1) / (1 + merged);
  }

  double rows, issued_rows, issue_cycles, l2_rows;
};

class HopperEstimate : public Estimate {
 public:
  using Estimate::Estimate;

  [[nodiscard]] double total_us() const {
    const Feed a(recipe_.read[0], problem_.m, plan_.tile_m, plan_.cluster_n, patches_across());
    const Feed b(recipe_.read[1], recipe_.n, plan_.tile_n, plan_.cluster_m, patches_down());
    const double main_us = rounds_us([&](std::int64_t jobs, double steps, bool cut) {
      const double active = real(std::min(jobs, tiling_.resident)) * blocks_;
      return real(ceil_div(jobs, tiling_.resident)) * job_cycles(a, b, steps, active, cut);
    });
    const double last_store_us =
        kStorePerElement * rows_inside_ * plan_.tile_n * width() / kCyclesPerUs;
    return kHopperStartUs + (blocks_ > 1 ? kClusterStartUs : 0) + pack_us() +
           main_us * throttling(main_us) + (tiling_.cut() > 0 ? reduce_us() : last_store_us);
  }

 private:
  [[nodiscard]] double mma_step() const {
    const int terms_per_plane = recipe_.planes > 1 ? 2 : 1;
    return tile_elements() * plan_.tile_k * terms_per_plane / facts_.target.matrix_rate(recipe_.a);
  }
  /// A warpgroup that promotes leaves the matrix units to the other, if there is one.
  [[nodiscard]] double step_of_one_warpgroup() const {
    if (!hopper_promotes(problem_, plan_)) return 0;
    return mma_step() * 64 / plan_.tile_m + (plan_.tile_n > 192 ? 2 : 1) * kPerPromotion +
           kPerPromotedColumn * plan_.tile_n;
  }
  /// The size of D's elements, relative to the 16-bit ones of the fit.
  [[nodiscard]] double width() const { return bytes_of(recipe_.d.operand.type) / 2.0; }

  [[nodiscard]] double job_cycles(const Feed& a, const Feed& b, double steps, double active,
                                  bool cut) const {
    const double planes = recipe_.planes;
    const double step =
        overlapped(mma_step(), step_of_one_warpgroup(), planes * (a.issue_cycles + b.issue_cycles),
                   planes * kLandingPerRow * (a.rows + b.rows),
                   planes * (a.l2_rows + b.l2_rows) * active / kL2RowsPerCycle,
                   planes * kLoadLatency / (plan_.stages - planes));
    const double per_job = plan_.tile_m > 128       ? kPerJobOfThreeConsumers
                           : plan_.tile_n % 64 != 0 ? kPerJobOfOddTile
                                                    : kPerJob;
    const double multiply = steps * step + per_job;
    if (cut) return multiply + kPartialPerElement * rows_inside_ * plan_.tile_n;

    const double past_k = real(tiling_.steps) - real(recipe_.k) / plan_.tile_k;
    const double zero_fill =
        past_k * (a.issued_rows + b.issued_rows) *
        std::max(kZeroFillPerRow * active / facts_.multiprocessors, kZeroFillPerRowAlone);
    const double load_c = problem_.reads_c() ? kLoadPerElementOfC * tile_elements() * width() : 0;
    const double by_lanes =
        plan_.tile_m > 64 ? kLaneStorePerElementOfTallTile : kLaneStorePerElement;
    const double store = rows_inside_ * cols_inside_ *
                         (recipe_.d.mappable() ? kStorePerElement * width() : by_lanes);
    return overlapped(multiply + zero_fill + load_c, store);
  }

  /// With busy matrix units the card is at its power limit, and moving data costs clock rate.
  [[nodiscard]] double throttling(double us) const {
    constexpr double kBase = 0.2, kPerRowPerCycle = 0.15, kPerReadOfA = 0.03;
    const double busy = mma_step() * real(tiling_.steps) * real(tiling_.patches) * blocks_ /
                        (facts_.multiprocessors * kCyclesPerUs * us);
    const double rows = real(plan_.tile_m) / plan_.cluster_n + real(plan_.tile_n) / plan_.cluster_m;
    return 1 + busy * busy *
                   (kBase + kPerRowPerCycle * recipe_.planes * rows / mma_step() +
                    kPerReadOfA * 256 / plan_.tile_n);
  }
};

}  // namespace

double hopper_us(const Facts& facts, const Problem& problem, const Plan& plan) {
  return HopperEstimate(facts, problem, plan).total_us();
}

}  // namespace wavemm::gpu
