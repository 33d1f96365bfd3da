#pragma once

#include <vector>

#include "gpu/absent_device.hpp"

namespace wavemm {

/// See wavemm_compile().
std::vector<gpu::CompiledKernel> compile_kernels(wavemm_problem problem,
                                                 const wavemm_options& options);

}  // namespace wavemm
