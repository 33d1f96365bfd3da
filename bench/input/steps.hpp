// The keys that fuse steps to a case. They speak of the column-major product. Steps speak of its
// transpose, which is what wavemm is called with: there, B is the weights.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "bench/input/settings.hpp"
#include "harness/fusion.hpp"

namespace wavemm::bench {

using KeysAndValues = std::vector<std::pair<std::string, std::string>>;

/// Appends to `unsupported` what no driver runs.
harness::Steps read_steps(const Reader& read, harness::Type d, KeysAndValues& unsupported);

/// The keys that give these steps.
KeysAndValues keys_of(const harness::Steps& steps);

}  // namespace wavemm::bench
