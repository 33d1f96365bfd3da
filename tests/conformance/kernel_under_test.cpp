#include "tests/conformance/kernel_under_test.hpp"

#include <algorithm>
#include <functional>
#include <string>

#include "core/environment.hpp"
#include "harness/opencl_device.hpp"

namespace wavemm::conformance {
namespace {

std::string_view kernel_under_test() { return environment("WAVEMM_TEST_KERNEL"); }

bool is_under_test(const PlanInfo& plan) {
  return plan.text.starts_with("kernel=" + std::string(kernel_under_test()) + " ");
}

}  // namespace

wavemm_status list_plans(const wavemm_problem& problem, const wavemm_options& options,
                         std::vector<PlanInfo>& plans) {
  const wavemm_status status = wavemm_list_plans(harness::WithBuffers(problem).get(), &options,
                                                 detail::append<PlanInfo>, &plans);
  if (options.plan == nullptr && std::ranges::any_of(plans, is_under_test)) {
    std::erase_if(plans, std::not_fn(is_under_test));
  }
  return status;
}

wavemm_status with_kernel_under_test(decltype(wavemm_matmul)* call, const wavemm_problem& problem,
                                     wavemm_options options) {
  const harness::WithBuffers placed(problem);
  std::vector<PlanInfo> plans;
  if (options.plan == nullptr && !kernel_under_test().empty()) list_plans(problem, options, plans);
  if (plans.empty() || !is_under_test(plans[0])) return call(placed.get(), &options);

  options.plan = plans[0].text.c_str();
  const wavemm_status status = call(placed.get(), &options);
  if (status != WAVEMM_OUT_OF_MEMORY) return status;
  // As the library does for its own default.
  const auto frugal = std::ranges::min_element(plans, {}, &PlanInfo::workspace_bytes);
  options.plan = frugal->text.c_str();
  return call(placed.get(), &options);
}

}  // namespace wavemm::conformance
