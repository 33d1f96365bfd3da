// The hardware's own rates come from Target. The others were fitted to an H100 and serve for every
// GPU. They are in cycles of one multiprocessor, unless named otherwise.
#include "gpu/estimate.hpp"

namespace wavemm::gpu {
namespace {

constexpr double kSharedBytesPerCycle = 119, kL2BytesPerCycle = 39.9;
constexpr double kMatrixEfficiency = 0.88, kF64MatrixEfficiency = 0.995, kFmaEfficiency = 1.18;
constexpr double kUnhiddenShare = 0.083, kUnhiddenShareBesideFma = 1.16;  ///< Of moving data.
constexpr double kLoadLatency = 807, kPerStep = 105, kPerBarrier = 26.7;
constexpr double kPerGatheredElement = 0.239, kPerGatheredPart = 0.32;
constexpr double kPerJob = 609, kStorePerElement = 0.334;
constexpr double kLoadPerElementOfC = 0.359, kPerUnalignedElement = 0.4, kWaitForC = 1190;
constexpr double kStartUs = 1.67;

class TiledEstimate : public Estimate {
 public:
  using Estimate::Estimate;

  [[nodiscard]] double total_us() const {
    return kStartUs + pack_us() + reduce_us() +
           rounds_us([&](std::int64_t jobs, double steps, bool cut) {
             const std::int64_t together = tiling_.resident / facts_.multiprocessors;
             const std::int64_t in_turn = ceil_div(jobs, facts_.multiprocessors);
             return real(in_turn / together) * round_cycles(together, steps, cut) +
                    round_cycles(in_turn % together, steps, cut);
           });
  }

 private:
  /// Blocks on one multiprocessor share its throughput, and hide each other's waits.
  [[nodiscard]] double round_cycles(std::int64_t blocks, double steps, bool cut) const {
    if (blocks == 0) return 0;
    const double jobs = cut && tiling_.streams > 0 ? 2 : 1;
    const double busy = steps * (step_throughput() + kPerBarrier) + jobs * store_cycles(cut);
    const double step_alone =
        overlapped(step_throughput(), kLoadLatency / std::max(plan_.stages - 1, 1)) + kPerStep;
    const double alone = busy + steps * (step_alone - step_throughput()) +
                         jobs * (kPerJob + (problem_.reads_c() && !cut ? kWaitForC : 0));
    return overlapped(real(blocks) * busy, alone);
  }

  [[nodiscard]] double store_cycles(bool cut) const {
    const double inside = cut ? 0 : rows_inside_ * cols_inside_;
    const double unaligned = recipe_.d.mappable() ? 0 : kPerUnalignedElement;
    return kStorePerElement * tile_elements() +
           inside * (problem_.reads_c() ? kLoadPerElementOfC + 2 * unaligned : unaligned);
  }

  [[nodiscard]] double step_throughput() const {
    const Target& target = facts_.target;
    const int bytes = recipe_.bytes();
    const double loaded = real(plan_.tile_m + plan_.tile_n) * plan_.tile_k;
    const double read_by_waves =
        real(plan_.tile_m * plan_.waves_n + plan_.tile_n * plan_.waves_m) * plan_.tile_k;
    // An RDNA unit is two CUs, each with its own shared memory, but RDNA3's lanes read all twice.
    const double shared_rate = kSharedBytesPerCycle * (target.family == Family::rdna4 ? 2 : 1);
    const double inside = (rows_inside_ + cols_inside_) * plan_.tile_k;
    const double shared = (loaded + read_by_waves) * bytes / shared_rate;
    const double l2 = inside * bytes / kL2BytesPerCycle;
    const double per_gathered =
        (is_complex(problem_.a.type) ? kPerGatheredPart : kPerGatheredElement) *
        (problem_.has_integer_weights() ? 2 : 1);
    return overlapped(tile_elements() * plan_.tile_k / multiply_adds_per_cycle(), shared, l2) +
           (plan_.fma != 0 ? kUnhiddenShareBesideFma : kUnhiddenShare) * (shared + l2) +
           (plan_.gather != 0 ? per_gathered * loaded : 0);
  }

  [[nodiscard]] double multiply_adds_per_cycle() const {
    const Target& target = facts_.target;
    if (plan_.fma != 0) return kFmaEfficiency * target.fma_rate(recipe_.a);
    return (recipe_.a == Type::f64 ? kF64MatrixEfficiency : kMatrixEfficiency) *
           target.matrix_rate(recipe_.a);
  }
};

}  // namespace

double tiled_us(const Facts& facts, const Problem& problem, const Plan& plan) {
  return TiledEstimate(facts, problem, plan).total_us();
}

}  // namespace wavemm::gpu
