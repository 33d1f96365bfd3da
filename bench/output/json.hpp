#pragma once

#include <string>

#include "bench/input/case.hpp"
#include "bench/result.hpp"

namespace wavemm::bench {

/// One JSON object, and a newline.
std::string json_line(const Case& test, const Result& result, const DeviceInfo& device);

/// For --dry-run: the case, and whether it could run.
std::string case_json_line(const Case& test, const Result& verdict);

/// For --compile-only: a line for each of the result's kernels, or one that says why it has none.
std::string kernel_json_lines(const Case& test, const Result& result, const std::string& arch);

}  // namespace wavemm::bench
