#pragma once

namespace wavemm::bench {

/// How every case of a run is measured.
struct RunOptions {
  bool verify = false;
  bool all_plans = false;
  bool latency = false;
  int rounds = 0;  ///< 0 lets the length of a replay decide.
  double replay_ms = 4;
};

}  // namespace wavemm::bench
