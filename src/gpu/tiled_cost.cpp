// The hardware's own rates come from Target. The others were fitted to an H100 and serve for every
// GPU. They are in cycles of one multiprocessor, unless named otherwise.
#include "gpu/estimate.hpp"

namespace wavemm::gpu {
namespace {

constexpr double kSharedBytesPerCycle = 128, kL2BytesPerCycle = 32;
constexpr double kMatrixEfficiency = 0.75, kFmaEfficiency = 0.75;
constexpr double kUnhiddenShare = 0.1;  ///< Of the time spent moving data.
constexpr double kLoadLatency = 900, kPerStep = 100;
constexpr double kPerGatheredElement = 0.12;
constexpr double kPerJob = 1500, kStorePerElement = 0.15;
constexpr double kStartUs = 2;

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
    const double busy = steps * step_throughput() + jobs * kStorePerElement * tile_elements();
    const double step_alone =
        overlapped(step_throughput(), kLoadLatency / std::max(plan_.stages - 1, 1)) + kPerStep;
    const double alone = busy + steps * (step_alone - step_throughput()) + jobs * kPerJob;
    return overlapped(real(blocks) * busy, alone);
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
    return overlapped(tile_elements() * plan_.tile_k / multiply_adds_per_cycle(), shared, l2) +
           kUnhiddenShare * (shared + l2) + (plan_.gather != 0 ? kPerGatheredElement * loaded : 0);
  }

  [[nodiscard]] double multiply_adds_per_cycle() const {
    const Target& target = facts_.target;
    if (plan_.fma == 0) return kMatrixEfficiency * target.matrix_rate(recipe_.a);
    return kFmaEfficiency * (recipe_.a == Type::f64 ? target.f64_rate : target.f32_rate);
  }
};

}  // namespace

double tiled_us(const Facts& facts, const Problem& problem, const Plan& plan) {
  return TiledEstimate(facts, problem, plan).total_us();
}

}  // namespace wavemm::gpu
