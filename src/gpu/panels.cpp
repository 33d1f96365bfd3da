#include "gpu/panels.hpp"

#include <algorithm>
#include <array>

#include "core/gating.hpp"
#include "gpu/recipe.hpp"

namespace wavemm::gpu {
namespace {

/// Whole tiles, which also keeps every panel as aligned as the first.
constexpr std::int64_t kGrain = 256;

/// The bytes of a panel's copies of A and of B, and of what is the size of D.
std::array<std::int64_t, 3> scratch_of(const Target& target, const Problem& panel,
                                       const Plan& plan) {
  const auto of = [&](const Problem& product) {
    const Recipe recipe(target, product, plan);
    return std::array{recipe.scratch_for(0), recipe.scratch_for(1), recipe.scratch_for(2)};
  };
  if (!gates_apart(panel, plan)) return of(panel);
  const auto [left, right] = halves_of(panel);
  return {of(left)[0], std::max(of(left)[1], of(right)[1]), gate_bytes(panel)};
}

}  // namespace

Panels::Panels(const Target& target, const Problem& problem, const Plan& plan)
    : problem_(problem), m_{problem.m}, n_{problem.n}, batches_{problem.batches} {
  // The GPU counts groups, and the rows that they divide, from the first.
  const wavemm_grouping grouping = problem.fused().grouping;
  for (auto bytes = scratch_of(target, problem, plan);
       bytes[0] + bytes[1] + bytes[2] > kMaxPackedBytes; bytes = scratch_of(target, at(0), plan)) {
    if (batches_.each > 1 && grouping == WAVEMM_NO_GROUPS) {
      batches_.each = ceil_div(batches_.each, 2);
      continue;
    }
    const auto freed_by = [&](const Axis& axis, std::size_t input) {
      return axis.each > kGrain ? bytes[input] + bytes[2] : 0;
    };
    const std::int64_t by_m = grouping == WAVEMM_GROUPS_ALONG_M ? 0 : freed_by(m_, 0),
                       by_n = freed_by(n_, 1);
    if (by_m + by_n == 0) {
      fit_ = false;
      return;
    }
    Axis& axis = by_m >= by_n ? m_ : n_;
    axis.each = round_up(ceil_div(axis.each, 2), kGrain);
  }
}

Problem Panels::at(std::int64_t index) const {
  return at(index % m_.count(), index / m_.count() % n_.count(), index / m_.count() / n_.count());
}

Problem Panels::corner(int which) const {
  const auto end = [&](const Axis& axis, int bit) {
    return (which >> bit & 1) * (axis.count() - 1);
  };
  return at(end(m_, 0), end(n_, 1), end(batches_, 2));
}

std::int64_t Panels::Axis::size_of(std::int64_t index) const {
  return std::min(each, whole - index * each);
}

Problem Panels::at(std::int64_t down, std::int64_t across, std::int64_t deep) const {
  return part_of(problem_, {deep * batches_.each, down * m_.each, across * n_.each,
                            batches_.size_of(deep), m_.size_of(down), n_.size_of(across)});
}

}  // namespace wavemm::gpu
