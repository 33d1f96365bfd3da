// The library's calls, held to one kernel. With WAVEMM_TEST_KERNEL=tiled in the environment, that
// kernel's best plan stands in for the default one, and only its plans are listed. It changes
// nothing where that kernel has no plan, as on the CPU.
#pragma once

#include <vector>
#include <wavemm/wavemm.hpp>

namespace wavemm::conformance {

wavemm_status list_plans(const wavemm_problem& problem, const wavemm_options& options,
                         std::vector<PlanInfo>& plans);

/// `call` is wavemm_matmul or wavemm_prepare.
wavemm_status with_kernel_under_test(decltype(wavemm_matmul)* call, const wavemm_problem& problem,
                                     wavemm_options options);

inline wavemm_status matmul(const wavemm_problem& problem, const wavemm_options& options) {
  return with_kernel_under_test(wavemm_matmul, problem, options);
}

}  // namespace wavemm::conformance
