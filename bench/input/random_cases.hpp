#pragma once

#include "bench/input/workload.hpp"

namespace wavemm::bench {

/// Cases that hunt for cliffs, each small enough to time in a moment on a large GPU. The same seed
/// gives the same cases everywhere. `fixed` overrides what is drawn.
Workload random_cases(std::int64_t count, std::uint64_t seed, const Settings& fixed);

}  // namespace wavemm::bench
