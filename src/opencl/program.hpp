#pragma once

#include <string>

#include "opencl/api.hpp"
#include "opencl/planner.hpp"

namespace wavemm::opencl {

/// The compiler's options that make kernels/opencl.cl serve this plan and problem.
std::string options_for(const Facts& facts, const Problem& problem, const Plan& plan);

/// Compiles that file, or takes the result from the disk cache.
Owned build_program(Handle context, Handle device, const std::string& options);

}  // namespace wavemm::opencl
