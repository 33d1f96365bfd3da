// Plans of thin whose threads read for themselves. Each load costs instructions, but a step has no
// barrier and cares nothing for alignment. That suits a few lines, a few outputs, or very little k.
#include <algorithm>
#include <bit>

#include "gpu/lines.hpp"
#include "gpu/small_plans.hpp"

namespace wavemm::gpu {
namespace {

constexpr int kFewLines = 4, kFewOutputs = 256, kLittleK = 4, kLeastThreads = 128;
constexpr int kRegistersToRead = 48, kMostDepth = 16;
constexpr int kDeepK = 2048;  ///< From about here, slices of k repay the launch that adds them.

/// One side of a tile.
struct Span {
  int tile, share;
};

Plan plan_of(Span rows, Span cols, int tile_k, int threads) {
  return {.kernel = Kernel::thin,
          .tile_m = rows.tile,
          .tile_n = cols.tile,
          .tile_k = tile_k,
          .share_m = rows.share,
          .share_n = cols.share,
          .fma = 1,
          .threads = threads};
}

/// Threads share k. Where blocks are few, each has more threads, to keep as many loads in flight.
Plan sharing_k(const Facts& facts, const Problem& problem, Span rows, Span cols) {
  const int words = bytes_of(wide_sum_of(problem.a.type)) / 4;
  const int shares = rows.tile / rows.share * (cols.tile / cols.share);
  int depth = std::min<int>(
      std::bit_floor<unsigned>(kRegistersToRead / words / (rows.share + cols.share)), kMostDepth);
  const std::int64_t blocks =
      ceil_div(problem.m, rows.tile) * ceil_div(problem.n, cols.tile) * problem.batches;
  int threads = blocks <= facts.multiprocessors       ? 512
                : blocks <= 2 * facts.multiprocessors ? 256
                                                      : kLeastThreads;
  const bool slices_fill = cols.tile % kernels::ReduceArguments::kWidth == 0 &&
                           4 * blocks <= facts.multiprocessors && problem.k > kDeepK;
  if (slices_fill) threads = kLeastThreads;
  const auto tile_k = [&] { return threads / shares * depth; };
  while (threads > kLeastThreads && tile_k() >= 2 * problem.k) threads /= 2;
  while (depth >= 4 && tile_k() >= 4 * problem.k) depth /= 4;
  return plan_of(rows, cols, tile_k(), threads);
}

/// Each thread has all of k for a few outputs.
Plan sharing_outputs(const Problem& problem, int share_n) {
  const int across = bucket(ceil_div(problem.n, share_n), {1, 4, 16, kLeastThreads});
  const int down = problem.m == 1 ? 1 : kLeastThreads / std::min(across, 16);
  const int share_m = share_n > 1 && problem.m > 4 * down ? 2 : 1;
  return plan_of({down * share_m, share_m}, {kLeastThreads / down * share_n, share_n}, kLittleK,
                 kLeastThreads);
}

}  // namespace

void offer_unstaged_plans(std::vector<Plan>& plans, const Facts& facts, const Problem& problem) {
  const auto offer = [&](const Plan& plan) { offer_small_plan(plans, facts, problem, plan); };
  const std::int64_t short_side = std::min(problem.m, problem.n);
  const std::int64_t outputs = problem.m * problem.n;
  const bool short_m = problem.m <= problem.n;
  if (problem.k <= kLittleK) {
    if (outputs * problem.batches > std::int64_t{8192} * facts.multiprocessors) return;
    if (short_m && short_side > 1 && short_side <= kFewLines)
      offer(plan_of({kFewLines, kFewLines}, {kLeastThreads, 1}, kLittleK, kLeastThreads));
    offer(sharing_outputs(problem, 1));
    offer(sharing_outputs(problem, 4));
    return;
  }
  if (short_side > kFewLines && outputs > kFewOutputs) return;

  const int few = bucket(short_side, {1, 2, kFewLines});
  const auto offer_along = [&](Span many) {
    const Span across{few, few};
    offer(sharing_k(facts, problem, short_m ? across : many, short_m ? many : across));
  };
  // Neighbouring threads follow the large operand's dense dimension.
  const bool along_k = whole_lines(problem, short_m).along_k;
  if (outputs * problem.batches <= 2 * facts.multiprocessors)
    offer(sharing_k(facts, problem, {1, 1}, {1, 1}));
  if (along_k) {
    offer_along({4, 4});
    offer_along(few == 1 ? Span{8, 8} : Span{8, 4});
    if (problem.k <= 256) offer_along({32, 4});
  } else {
    offer_along({8, 1});
    offer_along({16, 2});
    if (std::max(problem.m, problem.n) > 256) offer_along({32, 2});
    if (std::max(problem.m, problem.n) > 2048) offer_along({64, 4});
  }
}

}  // namespace wavemm::gpu
