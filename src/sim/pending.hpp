#pragma once

#include <vector>

#include "sim/failure.hpp"

namespace wavemm::sim {

/// Asynchronous work that is committed in groups. It is done as late as the hardware may do it:
/// when its group is awaited.
template <class Work>
class Pending {
 public:
  void add(const Work& work) { append(items_, {work, commits_}); }
  void commit() { ++commits_; }
  [[nodiscard]] bool empty() const { return items_.empty(); }

  /// Does all that is committed, but for the last `pending_groups`.
  void await(int pending_groups, const auto& perform) {
    auto next = items_.begin();
    for (; next != items_.end() && next->group < commits_ - pending_groups; ++next)
      perform(next->work);
    items_.erase(items_.begin(), next);
  }

 private:
  struct Item {
    Work work;
    int group;
  };

  std::vector<Item> items_;
  int commits_ = 0;
};

}  // namespace wavemm::sim
