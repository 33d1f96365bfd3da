// The report of --compile-only, for people.
#pragma once

#include <span>
#include <string>

#include "bench/input/case.hpp"
#include "bench/result.hpp"

namespace wavemm::bench {

std::string kernel_header(const std::string& arch);

/// A line for each plan, and under it one for each of its kernels.
std::string kernel_rows(const Case& test, std::span<const Result> results);

}  // namespace wavemm::bench
