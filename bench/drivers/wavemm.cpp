#include "bench/drivers/wavemm.hpp"

#include <mutex>

#include "bench/arena.hpp"
#include "core/error.hpp"
#include "harness/opencl_device.hpp"
#include "harness/simulated_device.hpp"

namespace wavemm::bench {

wavemm_problem problem_of(const Request& request) {
  const harness::Product product = as_called(*request.test, request.at);
  const bool sums_in_input_type = product.narrow_sums() && product.compute == product.a.type;
  if (product.compute != default_compute_type(product.a.type) && !sums_in_input_type &&
      product.compute != harness::Type::tf32) {
    fail(WAVEMM_UNSUPPORTED, "wavemm does not multiply {} in {}", facts(product.a.type).name,
         facts(product.compute).name);
  }
  wavemm_problem problem = product.api();
  if (request.test->pointer_arrays) {
    for (wavemm_matrix* matrix : {&problem.a, &problem.b, &problem.c, &problem.d}) {
      matrix->flags |= WAVEMM_POINTER_ARRAY;
      matrix->batch_stride = 0;
    }
  }
  return problem;
}

std::vector<PlanInfo> list_plans(const wavemm_problem& problem, const wavemm_options& options) {
  std::vector<PlanInfo> found;
  check(wavemm_list_plans(harness::WithBuffers(problem).get(), &options, detail::append<PlanInfo>,
                          &found));
  return found;
}

namespace {

class WavemmDriver final : public Driver {
 public:
  WavemmDriver(const harness::Device& device, const harness::Stream& stream)
      : device_(&device.info()), stream_(stream.handle()), workspace_(device) {}

  [[nodiscard]] std::string name() const override { return "wavemm"; }
  [[nodiscard]] bool is_peer() const override { return false; }

  [[nodiscard]] std::vector<std::string> plans(const Request& request) const override {
    std::vector<std::string> texts;
    for (const PlanInfo& plan : list(request)) texts.push_back(plan.text);
    return texts;
  }

  void save(const Request& request) override {
    const wavemm_options options = options_for(request.plan);
    check(wavemm_save_plan(harness::WithBuffers(problem_of(request)).get(), &options));
  }

  void call_unprepared(const Request& request) override {
    multiply(problem_of(request), options_for(request.plan));
  }

  [[nodiscard]] std::vector<Solution> prepare(const Request& request) override {
    const PlanInfo chosen = list(request).at(0);
    wavemm_problem problem = problem_of(request);
    const wavemm_options unlimited = options_for(request.plan);
    check(wavemm_prepare(harness::WithBuffers(problem).get(), &unlimited));
    const std::scoped_lock lock(mutex_);
    workspace_.reserve(chosen.workspace_bytes);

    const auto call = [this, problem, test = request.test, fused = request.test->fusion.steps.any(),
                       plan = request.plan,
                       bytes = chosen.workspace_bytes](const Addresses& at) mutable {
      if (fused) return multiply(problem_of({test, at}), options_for(plan, bytes));
      problem.a.data = at.a;
      problem.b.data = at.b;
      problem.c.data = at.c;
      problem.d.data = at.d;
      multiply(problem, options_for(plan, bytes));
    };
    return {{chosen.text, call}};
  }

 private:
  static void multiply(const wavemm_problem& problem, const wavemm_options& options) {
    if (options.backend != WAVEMM_BACKEND_OPENCL) return check(wavemm_matmul(&problem, &options));
    check(wavemm_matmul(harness::WithBuffers(problem).get(), &options));
  }

  [[nodiscard]] wavemm_options options_for(const std::optional<std::string>& plan,
                                           std::size_t workspace_bytes = 0) const {
    return {.size = sizeof(wavemm_options),
            .backend = device_->backend,
            .stream = stream_,
            .workspace = workspace_bytes != 0 ? workspace_.data() : nullptr,
            .workspace_bytes = workspace_bytes,
            .plan = plan ? plan->c_str() : nullptr,
            .arch = harness::arch_option(*device_)};
  }

  [[nodiscard]] std::vector<PlanInfo> list(const Request& request) const {
    return list_plans(problem_of(request), options_for(request.plan));
  }

  const DeviceInfo* device_;
  void* stream_;
  std::mutex mutex_;
  Arena workspace_;  ///< Shared by all plans, which run one at a time.
};

}  // namespace

std::unique_ptr<Driver> open_wavemm(const Venue& venue) {
  return std::make_unique<WavemmDriver>(venue.device, venue.stream);
}

}  // namespace wavemm::bench
