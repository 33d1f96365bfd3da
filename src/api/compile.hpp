#pragma once

#include <vector>

#include "api/call.hpp"
#include "gpu/absent_device.hpp"

namespace wavemm {

/// On the best-known card of `options.arch`, with operands that need not exist.
Call call_without_card(wavemm_problem problem, const wavemm_options& options);

/// See wavemm_compile().
std::vector<gpu::CompiledKernel> compile_kernels(const wavemm_problem& problem,
                                                 const wavemm_options& options);

}  // namespace wavemm
