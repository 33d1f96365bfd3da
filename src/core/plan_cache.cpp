#include "core/plan_cache.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace wavemm {
namespace {

constexpr int kSetBits = 8;
constexpr std::size_t kWays = 4;

struct Key {
  const Device* device = nullptr;
  Problem problem;
  std::size_t workspace_limit = 0;

  bool operator==(const Key&) const = default;
};

struct Entry {
  Key key;
  Plan plan;
};

/// The problem without what a plan may not depend on.
Problem shape_of(Problem problem) {
  for (Operand* operand : {&problem.a, &problem.b, &problem.c, &problem.d}) {
    const auto address = reinterpret_cast<std::uintptr_t>(operand->data);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): compared, never followed.
    if (address != 0) operand->data = reinterpret_cast<void*>(16 + address % 16);
  }
  problem.alpha = problem.beta = 0;
  return problem;
}

std::size_t set_of(const Problem& p) {
  std::uint64_t hash = 0;
  for (const std::int64_t value : {p.m, p.n, p.k, p.batches, p.a.row_stride, p.b.row_stride}) {
    hash = (hash + static_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15;
  }
  return hash >> (64 - kSetBits);
}

}  // namespace

Plan default_plan(const Device& device, const Problem& problem, std::size_t workspace_limit) {
  thread_local std::vector<std::vector<Entry>> sets(std::size_t{1} << kSetBits);
  const Key key{&device, shape_of(problem), workspace_limit};
  std::vector<Entry>& set = sets[set_of(problem)];
  if (const auto hit = std::ranges::find(set, key, &Entry::key); hit != set.end()) return hit->plan;

  const std::vector<Plan> plans = device.plans(problem);
  const Plan plan = *std::ranges::find_if(plans, [&](const Plan& candidate) {
    return device.workspace_bytes(problem, candidate) <= workspace_limit;
  });
  if (set.size() == kWays) set.erase(set.begin());
  set.push_back({key, plan});
  return plan;
}

}  // namespace wavemm
