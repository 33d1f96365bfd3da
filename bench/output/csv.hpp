#pragma once

#include <string>

#include "bench/input/case.hpp"
#include "bench/result.hpp"

namespace wavemm::bench {

/// A header and a row of values, in the columns of the case's dialect. If `labelled`, more columns
/// follow that tell the rows of a run apart. `position` counts the case's results.
std::string csv_lines(const Case& test, const Result& result, std::size_t position, bool labelled);

}  // namespace wavemm::bench
