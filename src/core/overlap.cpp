#include "core/overlap.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>

#include "core/types.hpp"

namespace wavemm {
namespace {

constexpr int kSearchBudget = 4096;

std::int64_t reach(std::span<const Axis> axes) {
  std::int64_t total = 0;
  for (const Axis& axis : axes) total += axis.stride * axis.steps;
  return total;
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each axis.
bool search(std::span<const Axis> axes, std::int64_t target, int& budget) {
  if (target == 0) return true;
  if (target < 0 || axes.empty() || axes[0].stride == 0) return false;
  const auto [stride, steps] = axes[0];
  const auto rest = axes.subspan(1);
  const std::int64_t fewest = ceil_div(std::max<std::int64_t>(target - reach(rest), 0), stride);
  for (std::int64_t taken = std::min(steps, target / stride); taken >= fewest; --taken) {
    if (--budget < 0) return false;
    if (search(rest, target - taken * stride, budget)) return true;
  }
  return false;
}

/// Whether one offset from each axis can add up to `target`.
bool reachable(std::span<Axis> axes, std::int64_t target) {
  std::ranges::sort(axes, std::greater{}, &Axis::stride);
  // Merging equal strides leaves the usual layouts one or two choices a level.
  std::size_t last = 0;
  for (const Axis& axis : axes.subspan(1)) {
    if (axis.stride == axes[last].stride) {
      axes[last].steps += axis.steps;
    } else {
      axes[++last] = axis;
    }
  }
  int budget = kSearchBudget;
  return search(axes.first(last + 1), target, budget);
}

std::int64_t last_of(const Footprint& x) { return x.first + reach(x.axes) + x.element_size - 1; }

}  // namespace

bool provably_overlap(const Footprint& x, const Footprint& y) {
  if (last_of(x) < y.first || last_of(y) < x.first) return false;
  // Walk up from the start of x and down from the end of y, until the two meet.
  const Axis within_elements{.stride = 1, .steps = x.element_size + y.element_size - 2};
  std::array axes{x.axes[0], x.axes[1], x.axes[2],      y.axes[0],
                  y.axes[1], y.axes[2], within_elements};
  return reachable(axes, last_of(y) - x.first);
}

bool provably_overlaps_itself(const Footprint& x) {
  // Two elements coincide if a move forward along one axis is undone by moves, in either
  // direction, along the axes of no greater stride.
  for (std::size_t moved = 0; moved < x.axes.size(); ++moved) {
    const auto [stride, steps] = x.axes[moved];
    if (steps == 0) continue;
    std::array<Axis, 3> axes{};
    std::int64_t undone = 0;
    for (std::size_t other = 0; other < axes.size(); ++other) {
      if (other == moved || x.axes[other].stride > stride) continue;
      axes[other] = {.stride = x.axes[other].stride, .steps = 2 * x.axes[other].steps};
      undone += x.axes[other].stride * x.axes[other].steps;
    }
    axes[moved] = {.stride = stride, .steps = steps - 1};
    if (undone >= stride && reachable(axes, undone - stride)) return true;
  }
  return false;
}

}  // namespace wavemm
