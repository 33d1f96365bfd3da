#include <algorithm>
#include <bit>

#include "gpu/lines.hpp"
#include "gpu/small_plans.hpp"

namespace wavemm::gpu {
namespace {

constexpr int kThickest = 32, kShallowest = 64, kThreads = 128;
constexpr double kSmallOutput = 128 * 128, kSmallProduct = 1 << 26;

class Offers {
 public:
  Offers(std::vector<Plan>& plans, const Facts& facts, const Problem& problem, bool fma)
      : plans_(plans), facts_(facts), problem_(problem), fma_(fma) {}

  /// Tiles that span the short side. Narrow ones make enough blocks without cutting k, and wide
  /// ones read less of the small operand and longer rows of the large one.
  void for_short_side() const {
    const bool short_m = problem_.m <= problem_.n;
    const std::int64_t least = short_m ? 1 : problem_.k <= kShallowest ? 4 : 8;
    const int side = bucket(std::max({std::min(problem_.m, problem_.n), least, fma_ ? least : 16}),
                            {1, 4, 8, 16, 32});
    const std::int64_t length = std::max(problem_.m, problem_.n);
    const int widest = problem_.k <= kShallowest && side <= 8 ? 512 : 128;
    // 32 lines then give nearly every unit a block.
    const bool spares_narrowest =
        !fma_ && bytes_of(problem_.a.type) <= 2 && length >= 30 * facts_.multiprocessors;
    for (const int width : {fma_ && side <= 8 ? 8 : 16, 32, widest}) {
      if (width < side || (width < 32 && spares_narrowest)) continue;
      tile(short_m ? side : width, short_m ? width : side);
      if (width >= length) return;
    }
  }

  /// For a product with no short side. It is worth having if D is small, or k, or the whole, or
  /// if its elements are wide.
  void for_long_sides() const {
    const auto outputs = static_cast<double>(problem_.m * problem_.n * problem_.batches);
    // Direct copies take 4 or 8 bytes at any alignment, where the other kernels would pack.
    const int bytes = bytes_of(problem_.a.type);
    const bool spares_pack = bytes >= 4 && !(whole_lines(problem_, false).mappable() &&
                                             whole_lines(problem_, true).mappable());
    const bool competes = spares_pack || bytes >= 8;
    if (competes && outputs > kSmallOutput && problem_.k > 16) {
      tile(64, 64, Shares::large);
      if (bytes == 16) tile(32, 64, Shares::large);
    }
    const auto rounds = [&](int side) {
      return ceil_div(problem_.m, side) * ceil_div(problem_.n, side) * problem_.batches /
             facts_.multiprocessors;
    };
    if (problem_.k > kShallowest && outputs > kSmallOutput &&
        outputs * static_cast<double>(problem_.k) > kSmallProduct) {
      if (!competes || rounds(64) > 0) return;
      tile(32, 32);
      return tile(32, 64);
    }
    if (rounds(16) < 2) tile(16, 16);
    if (rounds(32) < 4) tile(32, 32);
    if (problem_.k <= kShallowest || (rounds(32) > 0 && rounds(64) < 2)) tile(64, 64);
    if (problem_.k <= kShallowest && rounds(64) > 0 && problem_.n > 64) tile(32, 128);
    if (problem_.k > kShallowest || rounds(64) == 0) return;
    if (bytes >= 4 || rounds(64) < 8) tile(32, 64);
    if (bytes >= 4 && rounds(64) >= 4) tile(64, fma_ ? 128 : 64, Shares::large);
  }

 private:
  enum class Shares : unsigned char { usual, large };

  void tile(int rows, int cols, Shares shares = Shares::usual) const {
    const Target& target = facts_.target;
    const int bytes = bytes_of(problem_.a.type);
    // Two blocks of four stages fill a unit of an H100. Without direct copies, only blocks overlap.
    const bool large = shares == Shares::large;
    const int stages = !target.is_nvidia() ? 1 : large ? 3 : 4;
    const int stage_bytes = std::min(24 << 10, target.shared_bytes_per_block / stages * 2 / 3);
    const int least_k = fma_ ? 4 : bytes == 1 ? 32 : 16;
    const int most_k = std::clamp<int>(
        std::bit_floor<unsigned>(stage_bytes / (rows + cols) / bytes), least_k, 1024);
    // A lone stage may be twice as large.
    const int whole_k = std::max(bucket(problem_.k, {4, 16, 32, 64, 1024}), least_k);
    const int depth =
        whole_k <= std::min(2 * most_k, kShallowest) ? whole_k : std::min(whole_k, most_k);

    const int along_short =
        (fma_ ? 8 : 32) / (bytes >= 8 && (fma_ || !large || is_complex(problem_.a.type)) ? 2 : 1);
    const int along_long = !fma_ ? 32 : (large ? 8 : 4) / (bytes == 16 ? 2 : 1);
    // A spare stage costs nothing while each block has a unit to itself, and saves a kernel.
    const std::int64_t blocks =
        ceil_div(problem_.m, rows) * ceil_div(problem_.n, cols) * problem_.batches;
    const bool one_stage =
        problem_.k <= depth && (depth <= kShallowest || blocks > facts_.multiprocessors);
    Plan plan{.kernel = Kernel::thin,
              .tile_m = rows,
              .tile_n = cols,
              .tile_k = depth,
              .stages = one_stage ? 1 : stages,
              .share_m = std::min(rows, rows <= cols ? along_short : along_long),
              .share_n = std::min(cols, rows <= cols ? along_long : along_short),
              .fma = fma_ ? 1 : 0};
    if (problem_.k <= 32) shrink_shares(plan);
    // More teams than slices of a step would idle, and each adds an image of the sums.
    const int team = team_threads(plan);
    const int teams = team >= kThreads && plan.stages == 1 ? 1 : depth / least_k;
    plan.threads = std::max(std::clamp(team * teams, kThreads, large ? kThreads : 256), team);
    offer_small_plan(plans_, facts_, problem_, plan);
  }

  [[nodiscard]] int team_threads(const Plan& plan) const {
    const kernels::SmallShape shape = small_shape(facts_.target, problem_, plan);
    return shape.shares() * shape.lanes();
  }

  /// With little k to share, threads share the tile instead.
  void shrink_shares(Plan& plan) const {
    while (team_threads(plan) < kThreads) {
      int& side = plan.share_m >= plan.share_n ? plan.share_m : plan.share_n;
      if (side == (fma_ ? 1 : 16)) return;
      side /= 2;
    }
  }

  std::vector<Plan>& plans_;
  const Facts& facts_;
  const Problem& problem_;
  bool fma_;
};

}  // namespace

std::vector<Plan> thin_plans(const Facts& facts, const Problem& problem) {
  std::vector<Plan> plans;
  if (!small_takes(problem)) return plans;
  offer_unstaged_plans(plans, facts, problem);
  const std::int64_t short_side = std::min(problem.m, problem.n);
  // A matrix instruction works on 16 lines. Threads keep up with memory on a few, or on 8 of f64.
  const bool fma = !small_has_matrix_unit(facts, problem) ||
                   short_side <= std::min(bytes_of(problem.a.type), 8) / 4 * 4;
  const Offers offers(plans, facts, problem, fma);
  const Offers by_threads(plans, facts, problem, true);
  const bool threads_compete =
      short_side == 1 || (is_complex(problem.a.type) && problem.k <= kShallowest);
  if (short_side > kThickest) {
    offers.for_long_sides();
    if (!fma && threads_compete) by_threads.for_long_sides();
    return plans;
  }
  // Past 16 lines, the other kernels are as fast, unless they would have to pack the large operand.
  const Lines large = whole_lines(problem, problem.m <= problem.n);
  if (short_side > 16 && std::max(problem.m, problem.n) > 1024 && bytes_of(problem.a.type) <= 2 &&
      problem.k > kShallowest && large.mappable())
    return plans;
  offers.for_short_side();
  if (!fma && threads_compete) by_threads.for_short_side();
  return plans;
}

}  // namespace wavemm::gpu
