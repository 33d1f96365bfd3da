#include "core/plan_cache.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "core/per_thread.hpp"
#include "core/tuning.hpp"

namespace wavemm {
namespace {

constexpr int kSetBits = 8;
constexpr std::size_t kWays = 4;

/// Equal in all that a plan may depend on.
bool alike(const Operand& x, const Operand& y) {
  const auto differing_bits =
      reinterpret_cast<std::uintptr_t>(x.data) ^ reinterpret_cast<std::uintptr_t>(y.data);
  return x.type == y.type && x.row_stride == y.row_stride && x.col_stride == y.col_stride &&
         x.batch_stride == y.batch_stride && (x.data == nullptr) == (y.data == nullptr) &&
         x.conjugate == y.conjugate && x.indirect == y.indirect && x.buffer == y.buffer &&
         differing_bits % 16 == 0;
}

bool alike(const Scales& x, const Scales& y) {
  return alike(x.values, y.values) && x.line_block == y.line_block && x.k_block == y.k_block;
}

[[gnu::noinline]] bool alike(const Fusion& x, const Fusion& y) {
  return alike(x.bias, y.bias) && alike(x.before, y.before) && alike(x.a_scales, y.a_scales) &&
         alike(x.b_scales, y.b_scales) && alike(x.zeros, y.zeros) && x.activation == y.activation &&
         x.up_offset == y.up_offset && (x.scale == nullptr) == (y.scale == nullptr) &&
         (x.amax == nullptr) == (y.amax == nullptr) && x.grouping == y.grouping &&
         x.invariant == y.invariant;
}

bool alike(const Problem& x, const Problem& y) {
  return x.m == y.m && x.n == y.n && x.k == y.k && x.batches == y.batches &&
         x.narrow_sums == y.narrow_sums && x.math == y.math && alike(x.a, y.a) && alike(x.b, y.b) &&
         alike(x.c, y.c) && alike(x.d, y.d) &&
         (x.fusion == y.fusion || alike(x.fused(), y.fused()));
}

struct Entry {
  const Device* device;
  Problem problem;
  std::size_t workspace_limit;
  Plan plan;
};

using Sets = std::array<std::vector<Entry>, std::size_t{1} << kSetBits>;

std::size_t set_of(const Problem& p) {
  std::uint64_t hash = 0;
  for (const std::int64_t value : {p.m, p.n, p.k, p.batches, p.a.row_stride, p.b.row_stride}) {
    hash = hash * 31 + static_cast<std::uint64_t>(value);
  }
  return hash * 0x9e3779b97f4a7c15 >> (64 - kSetBits);
}

Plan best_plan(const Device& device, const Problem& problem, std::size_t workspace_limit) {
  const auto bytes_of = [&](const Plan& plan) { return device.workspace_bytes(problem, plan); };
  const std::optional<Plan> tuned = tuned_plan(device, problem);
  if (tuned && bytes_of(*tuned) <= workspace_limit) return *tuned;
  std::size_t least = kAnyWorkspace;
  for (const Plan& plan : device.plans(problem)) {
    least = std::min(least, bytes_of(plan));
    if (least <= workspace_limit) return plan;
  }
  fail(WAVEMM_OUT_OF_MEMORY, "this product needs {} bytes of workspace, and there is room for {}",
       least, workspace_limit);
}

[[gnu::noinline]] Plan plan_anew(const Device& device, const Problem& problem,
                                 std::size_t workspace_limit, std::vector<Entry>* set) {
  const Plan plan = best_plan(device, problem, workspace_limit);
  if (set != nullptr) {
    if (set->size() == kWays) set->erase(set->begin());
    set->push_back({&device, problem, workspace_limit, plan});
  }
  return plan;
}

}  // namespace

Plan default_plan(const Device& device, const Problem& problem, std::size_t workspace_limit) {
  Sets* sets = per_thread<Sets>();
  if (sets == nullptr) return plan_anew(device, problem, workspace_limit, nullptr);
  std::vector<Entry>& set = (*sets)[set_of(problem)];
  for (const Entry& entry : set) {
    if (entry.device == &device && entry.workspace_limit == workspace_limit &&
        alike(entry.problem, problem)) {
      return entry.plan;
    }
  }
  return plan_anew(device, problem, workspace_limit, &set);
}

}  // namespace wavemm
