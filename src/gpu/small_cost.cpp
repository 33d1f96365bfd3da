// The cost of the tiny and thin kernels. The hardware's own rates come from Target. The others
// count a wave's instructions, or cycles of one multiprocessor, unless named otherwise.
#include "gpu/estimate.hpp"
#include "gpu/small_launch.hpp"
#include "gpu/small_plans.hpp"

namespace wavemm::gpu {
namespace {

constexpr double kStartUs = 0.733, kShareOfDram = 0.86;
constexpr double kPerBlock = 417, kPerStep = 86.2, kPerHop = 6.81, kPerSum = 5.22, kPerStore = 75;
constexpr double kPerCombedStore = 34.1, kPerUnstagedBlock = 549, kPerUnstagedLoad = 4.3;
constexpr double kPerFp8 = 4, kUnstagedLatency = 182, kCLatency = 197;
constexpr double kLanesIssuedPerCycle = 86.3, kCyclesPerInstructionAlone = 1.48;
constexpr double kSharedBytesPerCycle = 50.6, kL2BytesPerCycle = 16.4, kMatrixEfficiency = 0.594;
constexpr double kDramLatency = 650, kL2Latency = 543;
constexpr double kUnalignedRowBytes = 82.4, kLeastRowBytes = 63.9, kL1BytesPerLoad = 5.25;
constexpr double kPerRead = 0.359,
                 kUnsharedReads = 0.334;  ///< Neighbours read some of the same words.
constexpr double kCyclesBetweenBlocks = 148, kF64MatrixEfficiency = 0.768;

class SmallEstimate : public Estimate {
 public:
  SmallEstimate(const Facts& facts, const Problem& problem, const Plan& plan)
      : Estimate(facts, problem, plan),
        shape_(small_shape(facts.target, problem, plan)),
        matrices_(real(problem.batches) / real(ceil_div(problem.batches, shape_.matrices))),
        depth_(real(problem.k) / real(tiling_.steps)) {
    if (shape_.stages == 0) {
      add_unstaged_step();
    } else {
      add_copy(false);
      add_copy(true);
      add_products();
    }
    add_stores();
  }

  [[nodiscard]] double total_us() const {
    const double dram_us_per_patch =
        moved_bytes() / (kShareOfDram * dram_bytes_per_us()) / real(tiling_.patches);
    const auto phase = [&](std::int64_t patches, std::int64_t jobs, std::int64_t steps) {
      return overlapped(cycles(jobs, real(steps)) / kCyclesPerUs,
                        dram_us_per_patch * real(patches));
    };
    return kStartUs + reduce_us() + phase(tiling_.whole, tiling_.whole, tiling_.steps) +
           phase(tiling_.cut(), tiling_.partial_jobs(), tiling_.share());
  }

 private:
  /// What a block spends on a step, or once.
  struct Work {
    double instructions = 0;  ///< Of each thread.
    double shared_bytes = 0, l2_bytes = 0, unit_cycles = 0;
    double waiting = 0;
  };

  /// Blocks on one multiprocessor share its throughput, and hide each other's waits.
  [[nodiscard]] double cycles(std::int64_t jobs, double steps) const {
    if (jobs == 0) return 0;
    const auto total = [&](double Work::* cost) { return steps * (step_.*cost) + once_.*cost; };
    const double busy = overlapped(
        total(&Work::instructions) * shape_.threads / kLanesIssuedPerCycle,
        total(&Work::shared_bytes) / kSharedBytesPerCycle,
        total(&Work::l2_bytes) / kL2BytesPerCycle, total(&Work::unit_cycles), kCyclesBetweenBlocks);
    const double own = std::max(total(&Work::instructions) * kCyclesPerInstructionAlone, busy) +
                       total(&Work::waiting);
    const double lookahead = facts_.target.is_nvidia() ? shape_.stages - 1 : 0;
    const double alone =
        lookahead <= 0 ? own + steps * (shape_.stages == 0 ? kUnstagedLatency : kDramLatency)
                       : overlapped(own, (steps - 1) * kDramLatency / lookahead) + kDramLatency;
    return overlapped(real(ceil_div(jobs, facts_.multiprocessors)) * busy,
                      std::max(real(jobs) / real(tiling_.resident), 1.0) * alone);
  }

  [[nodiscard]] double moved_bytes() const {
    double bytes = (problem_.reads_c() ? 2 : 1) * real(problem_.m * problem_.n) *
                   real(problem_.batches) * bytes_of(problem_.d.type);
    for (const Lines& input : {whole_lines(problem_, false), whole_lines(problem_, true)})
      bytes += real(input.length) * real(input.count) * real(input.batches) * shape_.input_bytes;
    return bytes;
  }

  void add_copy(bool of_b) {
    const kernels::SmallWalk walk = small_walk(problem_, shape_, of_b);
    const double elements = matrices_ * (of_b ? cols_inside_ : rows_inside_) * depth_;
    const double piece_bytes = walk.piece_elements * shape_.input_bytes;
    const double hops = std::ceil(elements / walk.piece_elements / walk.threads);
    step_.instructions += hops * kPerHop;
    step_.shared_bytes += elements / walk.piece_elements * std::max(piece_bytes, 8.0);
    if (facts_.target.is_nvidia() && piece_bytes < 4)
      step_.waiting += std::ceil(hops / 16) * kL2Latency;
    add_l2_reads(of_b, piece_bytes == 16);
  }

  /// Rows that lie far apart take whole sectors, and one more if they start within one.
  void add_l2_reads(bool of_b, bool aligned) {
    const Lines lines = whole_lines(problem_, of_b);
    const double extent = of_b ? cols_inside_ : rows_inside_;
    const double elements = matrices_ * extent * depth_;
    const double row_length = lines.along_k ? depth_ : extent;
    const double row_bytes = row_length * shape_.input_bytes;
    const double in_sectors =
        std::max(row_bytes + (aligned ? 0 : kUnalignedRowBytes), kLeastRowBytes);
    const double apart = real(std::abs(lines.operand.row_stride)) * shape_.input_bytes;
    step_.l2_bytes += elements / row_length * std::clamp(apart, row_bytes, in_sectors);
  }

  void add_unstaged_step() {
    const double products = tile_elements() * shape_.tile_k;
    const double loads = products / shape_.share_m + products / shape_.share_n;
    step_.instructions = (products * terms() + loads * kPerUnstagedLoad) / shape_.threads;
    step_.shared_bytes = loads * kL1BytesPerLoad * shape_.sum_bytes() / 4;  // L1 has the same port.
    step_.unit_cycles = products / fma_rate();
    add_l2_reads(false, false);
    add_l2_reads(true, false);
  }

  /// The multiply-adds in a product of two elements.
  [[nodiscard]] double terms() const { return shape_.complex ? 4 : 1; }
  [[nodiscard]] double fma_rate() const {
    return facts_.target.fma_rate(real_type_of(problem_.a.type)) / terms();
  }

  void add_products() {
    const Target& target = facts_.target;
    const double depth = real(round_up(std::llround(depth_), shape_.fma ? 4 : 16));
    const double products = shape_.matrices * tile_elements() * depth;
    const double read = products / shape_.share_m + products / shape_.share_n;
    const double read_bytes = read * shape_.input_bytes;
    step_.instructions += kPerStep;
    if (shape_.fma) {
      const double conversions =
          shape_.input_bytes < 4 ? read * (is_fp8(problem_.a.type) ? kPerFp8 : 1) : 0;
      const double working = shape_.teams() * shape_.shares();
      step_.instructions += (products * terms() + conversions + read * kPerRead) / working;
      step_.shared_bytes += kUnsharedReads * read_bytes;
      step_.unit_cycles = products / fma_rate();
    } else {
      // Only 16-bit elements are transposed as they are read.
      const bool transposes = shape_.input_bytes == 2 && target.is_nvidia();
      const bool by_elements = !transposes && (!shape_.dense_k_a || !shape_.dense_k_b);
      step_.instructions += (by_elements ? read : read_bytes / 4) / shape_.threads;
      step_.shared_bytes += by_elements ? read * std::max(shape_.input_bytes, 4) : read_bytes;
      const double efficiency = shape_.input_bytes >= 8 ? kF64MatrixEfficiency : kMatrixEfficiency;
      step_.unit_cycles =
          products * terms() / (efficiency * target.matrix_rate(real_type_of(problem_.a.type)));
    }
  }

  void add_stores() {
    const kernels::SmallImage image = small_image(problem_, shape_);
    const double runs = (image.joins_matrices ? 1 : matrices_) * image.runs.value;
    const auto turns = [&](const kernels::Divisor& slots) {
      return std::ceil(runs * slots.value / shape_.threads);
    };
    const bool whole_pieces = !image.joins_rows && problem_.n > shape_.tile_n;
    const kernels::Divisor& ends = whole_pieces ? image.width : image.ends;
    const double combed = small_comb(problem_, shape_, image).teeth > 0 ? turns(image.pieces) : 0;
    const double stores = turns(image.pieces) - combed + (image.has_ends ? turns(ends) : 0);
    const double sums = shape_.matrices * shape_.parts() * tile_elements() / shape_.threads;
    const double shuffles = 2 * std::log2(shape_.parts_in_wave());
    const double outputs = matrices_ * rows_inside_ * cols_inside_;
    once_.instructions = (shape_.stages == 0 ? kPerUnstagedBlock : kPerBlock) +
                         sums * (kPerSum + shuffles) +
                         (combed > 0 ? kPerStore + combed * kPerCombedStore : 0) +
                         stores * (kPerStore + 8 * shape_.images());
    once_.shared_bytes = 3 * outputs * shape_.images() * bytes_of(recipe_.sum());
    once_.l2_bytes = outputs * bytes_of(problem_.d.type) * (problem_.reads_c() ? 2 : 1);
    const bool prefetches = facts_.target.is_nvidia() && shape_.matrices == 1;
    if (problem_.reads_c())
      once_.waiting = (stores + std::ceil(combed / 4)) * (prefetches ? kCLatency : kDramLatency);
  }

  kernels::SmallShape shape_;
  double matrices_, depth_;  ///< Of the average block, and of its average step.
  Work step_, once_;
};

}  // namespace

double small_us(const Facts& facts, const Problem& problem, const Plan& plan) {
  return SmallEstimate(facts, problem, plan).total_us();
}

}  // namespace wavemm::gpu
