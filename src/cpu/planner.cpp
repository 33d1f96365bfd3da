#include "cpu/planner.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

#include "core/error.hpp"
#include "cpu/fused.hpp"
#include "cpu/route.hpp"
#include "cpu/small.hpp"

namespace wavemm::cpu {
namespace {

constexpr Index kMaxTile = Index{1} << 20;
constexpr Index kMaxSplit = 256;

/// Cycles of work that repay the help of one more thread.
constexpr double kCyclesPerThread = 25'000;
/// What moving an element from beyond a core's own caches costs, in vector multiply-adds.
constexpr double kFetchCost = 1;

/// The fewest blocks of at most `most`, made as equal as multiples of `unit` allow.
Index even_block(Index size, Index most, Index unit) {
  const Index blocks = ceil_div(size, std::max(most / unit, Index{1}) * unit);
  return std::min(size, round_up(ceil_div(size, blocks), unit));
}

Problem oriented(const Machine& machine, const Problem& p, Kernel kernel) {
  return transposes(p, kernel, machine.isa.for_product(p.a.type, kernel)) ? p.transposed() : p;
}

/// Bytes that the sums of each part of a split k take.
double part_bytes(const Problem& p) {
  return static_cast<double>(p.batches * p.m * p.n) * bytes_of(sum_type(p));
}

int threads_for(const Machine& machine, const Problem& p) {
  return static_cast<int>(
      std::clamp<double>(estimated_cycles(machine, p) / kCyclesPerThread, 1, machine.threads));
}

/// The one order of a batch-invariant sum.
Plan invariant_plan(int threads) {
  return {
      .kernel = Kernel::blocked, .tile_m = 528, .tile_n = 256, .tile_k = 256, .threads = threads};
}

class Planner {
 public:
  Planner(const Machine& machine, const Problem& problem, Kernel kernel)
      : machine_(machine),
        p_(oriented(machine, problem, kernel)),
        routines_(machine.isa.for_product(p_.a.type, kernel)),
        kernel_(kernel),
        reading_(Route::reading_of_b(p_, kernel)),
        sum_bytes_(bytes_of(sum_type(p_))) {}

  /// For the direct kernel: whether packing B would cost more than it saves.
  [[nodiscard]] bool reads_b_well() const {
    if (reading_ == Reading::packed) return false;
    constexpr Index kFewComplexRows = 3, kFewBf16Rows = 8;
    if (is_complex(p_.a.type) && p_.m > kFewComplexRows) return false;
    const bool forgoes_dots = machine_.isa.for_product(p_.a.type, Kernel::blocked).group > 1;
    if (forgoes_dots && p_.m > kFewBf16Rows) return false;
    if (reading_ == Reading::columns) {
      if (p_.b.type == sum_type(p_) && transposes(p_, Kernel::blocked, routines_)) return false;
      // Adding up each sum's lanes must cost less than transposing B.
      const Index most_rows = p_.b.type == sum_type(p_) ? kThin / 2 : kThin;
      return p_.m <= most_rows && p_.k >= p_.m * routines_.lanes;
    }
    const bool b_is_cached = b_span() <= static_cast<double>(machine_.l1_bytes) * 2.5;
    return p_.m <= kThin || (b_is_cached && p_.b.type == sum_type(p_) && p_.m <= 256);
  }

  [[nodiscard]] Plan plan() const {
    Plan plan{.kernel = kernel_, .threads = threads_for(machine_, p_)};
    const Index parts = split();
    const Index tile_k = depth(ceil_div(std::max<Index>(p_.k, 1), parts));
    plan.tile_k = static_cast<int>(tile_k);
    plan.split_k = parts > 1 ? static_cast<int>(parts) : 0;
    choose_tile(plan, p_.batches * parts, widest(tile_k));
    return plan;
  }

 private:
  /// In bytes, for a B that lies by rows.
  [[nodiscard]] double b_span() const {
    return static_cast<double>(p_.k) * bytes_of(p_.b.type) *
           static_cast<double>(std::max(std::abs(p_.b.row_stride), p_.n));
  }

  /// The cost of a tile's step along k, in vector multiply-adds.
  [[nodiscard]] double step_cost(Index rows, Index cols) const {
    return static_cast<double>(rows) * static_cast<double>(ceil_div(cols, routines_.lanes)) +
           kFetchCost * static_cast<double>(rows + cols);
  }

  /// A deep k is split, whatever the threads: it gives a small D enough tasks, and it shortens the
  /// chains of additions in which rounding errors grow.
  [[nodiscard]] Index split() const {
    constexpr Index kShallowestPart = 2048;
    constexpr Index kLongestChain = Index{1} << 15;
    constexpr Index kEnoughTasks = 64;
    const Index for_tasks = std::min(p_.k / std::max(kShallowestPart, 8 * std::max(p_.m, p_.n)),
                                     ceil_div(kEnoughTasks, p_.batches));
    const Index wanted = std::max(for_tasks, p_.k / kLongestChain);
    const auto room = static_cast<Index>(kMaxScratchBytes / part_bytes(p_));
    return static_cast<Index>(
        std::bit_floor<std::uint64_t>(std::clamp<Index>(std::min(wanted, room), 1, kMaxSplit)));
  }

  [[nodiscard]] Index depth(Index k) const {
    const Index lanes = routines_.lanes;
    if (reading_ == Reading::columns) return even_block(k, 256 * lanes, lanes);
    if (reading_ == Reading::rows) {
      // Each row of a wide B is a stream of its own, and prefetchers follow only so many. Rows that
      // are whole pages apart also compete for one set of the cache.
      const Index stride_bytes = std::abs(p_.b.row_stride) * bytes_of(p_.b.type);
      if (stride_bytes <= 1024) return even_block(k, 256, 1);
      // With one tile's rows, D is too small for its traffic to matter.
      const bool is_cached = b_span() <= static_cast<double>(machine_.l2_bytes);
      if (p_.m <= routines_.panel_rows) return even_block(k, is_cached ? 256 : 8, 1);
      const bool crowds_sets = stride_bytes % 4096 == 0;
      const bool is_wide = routines_.panel_cols * sum_bytes_ > kCacheLineBytes;
      return even_block(k, crowds_sets && is_wide ? 16 : 32, 1);
    }
    const bool in_place = Route::reads_a_in_place(p_, routines_, reading_);
    // A matrix unit waits for memory unless A's rows stream for long.
    if (in_place && routines_.depth_unit > 1) return even_block(k, 4096, 64);
    // Packed B fills its share of the cache. It is wider where that spreads the cost of packing A.
    const Index row_bytes = std::min<Index>(p_.n * sum_bytes_, in_place ? 1024 : 2048);
    // A block is one chain of additions, so a long one is only for a k whose error bound allows it.
    const Index deepest = k < 4096 || routines_.group > 1 ? 512 : 1024;
    const Index rows = std::clamp<Index>(cache_budget() / row_bytes, 256, deepest);
    const Index most = is_complex(p_.a.type) ? rows / 2 : rows * routines_.group;
    return even_block(k, most, Index{16} * routines_.group);
  }

  [[nodiscard]] Index cache_budget() const {
    return std::min(machine_.l2_bytes / 2, kMaxScratchBytes / 8);
  }

  /// Half of the second-level cache holds packed B, or else the sums that B streams past.
  [[nodiscard]] Index widest(Index tile_k) const {
    const Index held_rows =
        reading_ == Reading::packed ? packed_rows(p_, routines_, tile_k) : std::min(p_.m, kThin);
    return std::min<Index>(cache_budget() / sum_bytes_ / held_rows, 8192);
  }

  /// The tile with which the busiest thread ends soonest.
  void choose_tile(Plan& plan, Index repeats, Index most_cols) const {
    const Index col_unit = reading_ == Reading::columns ? 12 : routines_.panel_cols;
    // The plan will be reused with any alpha and beta, which may be complex.
    const bool buffers_sums = !Route::can_sum_in_d(p_) || is_complex(p_.d.type);
    const bool keeps_sums = buffers_sums && p_.k > plan.tile_k;
    const Index first_cols = even_block(p_.n, most_cols, col_unit);
    const Index most_rows =
        keeps_sums ? kMaxScratchBytes / 4 / sum_bytes_ / Route::padded(first_cols) : kMaxTile;
    const Index first_down = ceil_div(p_.m, std::min(most_rows, kMaxTile));
    const Index first_across = ceil_div(p_.n, first_cols);
    double best = std::numeric_limits<double>::infinity();
    for (Index across = first_across; across < first_across + plan.threads; ++across) {
      const Index cols = std::min(p_.n, round_up(ceil_div(p_.n, across), col_unit));
      for (Index down = first_down; down < first_down + plan.threads; ++down) {
        const Index rows =
            std::min({p_.m, round_up(ceil_div(p_.m, down), routines_.panel_rows), kMaxTile});
        const Index tasks = repeats * ceil_div(p_.m, rows) * ceil_div(p_.n, cols);
        const double cost =
            static_cast<double>(ceil_div(tasks, plan.threads)) * step_cost(rows, cols);
        if (cost < best) {
          best = cost;
          plan.tile_m = static_cast<int>(rows);
          plan.tile_n = static_cast<int>(cols);
        }
      }
    }
  }

  const Machine& machine_;
  Problem p_;
  const Routines& routines_;
  Kernel kernel_;
  Reading reading_;
  Index sum_bytes_;
};

void check_range(const char* name, int value, Index least, Index most) {
  require_of_plan(value >= least && value <= most, "{} is {}, but must be from 1 to {}", name,
                  value, most);
}

bool tiny_takes(const Problem& p) {
  return !p.fusion && (p.a.type == Type::f32 || p.a.type == Type::f64) && p.b.type == p.a.type &&
         p.d.type == p.a.type && is_small(p.m, p.n, p.k);
}

std::vector<Plan> plain_plans(const Machine& machine, const Problem& problem) {
  const Planner direct(machine, problem, Kernel::direct);
  std::vector<Plan> plans{Planner(machine, problem, Kernel::blocked).plan(), direct.plan()};
  if (direct.reads_b_well()) std::swap(plans[0], plans[1]);
  return plans;
}

}  // namespace

double estimated_cycles(const Machine& machine, const Problem& p) {
  constexpr double kPerVectorMoved = 4, kPerMatrix = 50;
  const Routines& routines = machine.isa.for_product(p.a.type, Kernel::blocked);
  const double per_multiply_add = routines.depth_unit > 1 ? 0.125 : 0.5;
  const int lanes = routines.lanes;
  const auto vectors = static_cast<double>(p.m * ceil_div(p.n, lanes));
  const auto k = static_cast<double>(p.k);
  const auto steps = static_cast<double>(packed_rows(p, routines, p.k));
  const double moved = static_cast<double>(p.m + p.n) * k / lanes + vectors;
  return static_cast<double>(p.batches) *
         (per_multiply_add * vectors * steps + kPerVectorMoved * moved + kPerMatrix);
}

int threads_to_move(const Machine& machine, Index bytes) {
  constexpr Index kBytesPerThread = Index{256} << 10;
  return static_cast<int>(std::clamp<Index>(bytes / kBytesPerThread, 1, machine.threads));
}

std::vector<Plan> plans_for(const Machine& machine, const Problem& problem) {
  if (!problem.fusion) {
    std::vector<Plan> plans = plain_plans(machine, problem);
    const Plan tiny{.kernel = Kernel::tiny, .threads = threads_for(machine, problem)};
    if (tiny_takes(problem)) plans.insert(plans.begin(), tiny);
    return plans;
  }
  // Each thread takes whole tiles, so the rest of a plan is for one of those on one thread.
  const int threads = threads_for(machine, typical_group(problem));
  if (problem.fusion->invariant) return {invariant_plan(threads)};
  Machine one_core = machine;
  one_core.threads = 1;
  std::vector<Plan> plans = plain_plans(one_core, tile_product(machine, problem));
  for (Plan& plan : plans) plan.threads = threads;
  return plans;
}

void check_plan(const Machine& machine, const Problem& given, const Plan& plan) {
  require_of_plan(!given.fused().invariant || plan == invariant_plan(plan.threads),
                  "a batch-invariant product takes only '{}', on any threads",
                  to_string(invariant_plan(0)));
  check_range("threads", plan.threads, 0, kMaxThreads);
  if (plan.kernel == Kernel::tiny) {
    require_of_plan(tiny_takes(given), "tiny takes only small, plain products of f32 or f64");
    return require_of_plan(plan == Plan{.kernel = Kernel::tiny, .threads = plan.threads},
                           "on the CPU, tiny's only field is threads");
  }
  const Problem problem = given.fusion ? tile_product(machine, given) : given;
  require_of_plan(plan.kernel == Kernel::blocked || plan.kernel == Kernel::direct,
                  "the CPU's kernels are blocked, direct and tiny");
  const Plan used{.kernel = plan.kernel,
                  .tile_m = plan.tile_m,
                  .tile_n = plan.tile_n,
                  .tile_k = plan.tile_k,
                  .split_k = plan.split_k,
                  .threads = plan.threads};
  require_of_plan(plan == used, "the CPU's fields are tile_m, tile_n, tile_k, split_k and threads");
  check_range("tile_m", plan.tile_m, 1, kMaxTile);
  check_range("tile_n", plan.tile_n, 1, kMaxTile);
  check_range("tile_k", plan.tile_k, 1, kMaxTile);
  check_range("split_k", plan.split_k, 0, kMaxSplit);

  const Route route(oriented(machine, problem, plan.kernel), plan,
                    machine.isa.for_product(problem.a.type, plan.kernel));
  require_of_plan(route.scratch_bytes <= kMaxScratchBytes,
                  "its tiles need {} bytes a thread, and the limit is {}", route.scratch_bytes,
                  kMaxScratchBytes);
  require_of_plan(plan.split_k <= 1 || plan.split_k * part_bytes(problem) <= kMaxScratchBytes,
                  "split_k={} needs {:.0f} bytes, and the limit is {}", plan.split_k,
                  plan.split_k * part_bytes(problem), kMaxScratchBytes);
}

}  // namespace wavemm::cpu
