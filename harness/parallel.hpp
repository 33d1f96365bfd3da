#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <future>
#include <thread>
#include <vector>

namespace wavemm::harness {

/// Calls `body(begin, end)` on pieces of [0, count), `grain` long, from all cores. Rethrows what a
/// call throws. No thread outlives it, so a process may fork between two uses.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t grain, const Body& body) {
  static const std::int64_t cores = std::thread::hardware_concurrency();
  std::atomic<std::int64_t> next = 0;
  const auto work = [&] {
    for (auto begin = next.fetch_add(grain); begin < count; begin = next.fetch_add(grain)) {
      body(begin, std::min(begin + grain, count));
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::int64_t thread = 1; thread < cores && thread * grain < count; ++thread) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace wavemm::harness
