#pragma once

#include <string>

#include "bench/input/case.hpp"
#include "bench/result.hpp"

namespace wavemm::bench {

/// One JSON object, and a newline.
std::string json_line(const Case& test, const Result& result, const DeviceInfo& device);

}  // namespace wavemm::bench
