#pragma once

#include <string>

#include "bench/input/workload.hpp"

namespace wavemm::bench {

/// The products in a log: benchmarks' command lines, profile entries and lines of WAVEMM_LOG. Other
/// lines are passed over, and repeats are merged. A line's flags override `defaults`.
Workload read_log(const std::string& path, const Settings& defaults);

}  // namespace wavemm::bench
