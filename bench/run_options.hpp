#pragma once

#include <wavemm/wavemm.hpp>

namespace wavemm::bench {

/// How every case of a run is measured.
struct RunOptions {
  bool verify = false;
  bool all_plans = false;
  bool all_solutions = false;
  bool list = false;  ///< Lists the plans and solutions, and runs none.
  bool save_best = false;
  bool latency = false;
  int rounds = 0;  ///< 0 lets the length of a replay decide.
  double replay_ms = 4;
};

/// A simulator's speed says nothing of the GPU's, so there a case runs once and is not timed.
inline bool is_simulated(const DeviceInfo& device) { return device.backend == WAVEMM_BACKEND_SIM; }

}  // namespace wavemm::bench
