#pragma once

#include <string>

#include "bench/input/workload.hpp"

namespace wavemm::bench {

/// The cases of a flat YAML list, whose keys override `defaults`. A bad item gives a faulty case;
/// a file that cannot be read as a list throws.
Workload read_yaml(const std::string& path, const Settings& defaults);

/// Adds the items in `text`, which is the part of a file from `line` on.
void add_yaml_items(const std::string& text, const std::string& path, std::int64_t line,
                    const Settings& defaults, Workload& workload);

}  // namespace wavemm::bench
