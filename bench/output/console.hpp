#pragma once

#include <chrono>

#include "bench/output/summary.hpp"
#include "bench/output/table.hpp"

namespace wavemm::bench {

/// What a run prints as it goes. With CSV on standard output, all else goes to standard error.
class Console {
 public:
  Console(std::span<const Case> cases, std::span<const std::string> drivers,
          const DeviceInfo& device, bool latency, bool csv);

  /// On a terminal, says what the run is busy with until the next output.
  void show_progress(const std::string& activity);

  void starting(const Case& test);
  void ended(const Case& test, std::span<const Result> results);
  void finish();

 private:
  void clear_progress();

  Table table_;
  Summary summary_;
  bool csv_, progress_shown_ = false;
  std::size_t done_ = 0, count_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace wavemm::bench
