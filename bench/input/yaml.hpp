#pragma once

#include <string>
#include <vector>

#include "bench/input/case.hpp"

namespace wavemm::bench {

/// The cases of a flat YAML list, whose keys override `defaults`. A bad item gives a faulty case;
/// a file that cannot be read as a list throws.
std::vector<Case> read_yaml(const std::string& path, const Settings& defaults);

}  // namespace wavemm::bench
