#include "api/call.hpp"

#include "api/backends.hpp"
#include "core/error.hpp"
#include "core/log.hpp"
#include "core/plan_cache.hpp"
#include "core/tuning.hpp"

namespace wavemm {

Call::Call(const wavemm_problem& problem, const wavemm_options& options, Device* device)
    : Call(checked(problem), options, device) {}

Call::Call(Problem problem, const wavemm_options& options, Device* device)
    : as_given_(std::move(problem)),
      problem_(normalised(as_given_)),
      options_(options),
      device_(problem_.empty()    ? nullptr
              : device != nullptr ? device
                                  : &device_for(as_given_, options)) {
  if (options.workspace == nullptr && options.workspace_bytes != 0) {
    fail(WAVEMM_INVALID_ARGUMENT, "workspace is null, but workspace_bytes is {}",
         options.workspace_bytes);
  }
}

void Call::run() const {
  if (device_ == nullptr) {
    if (logging()) log_line(to_string(as_given_) + " | empty");
    return;
  }
  if (options_.plan != nullptr) return run(plan());
  run_or_do_without(*device_, problem_, plan(), [this](const Plan& chosen) { run(chosen); });
}

void Call::save_plan() const {
  if (options_.plan == nullptr)
    fail(WAVEMM_INVALID_ARGUMENT, "plan is null, so there is none to save");
  if (device_ != nullptr) save_tuned_plan(*device_, problem_, plan());
}

void Call::prepare() const {
  if (device_ != nullptr) device_->prepare(problem_, plan());
}

std::vector<Plan> Call::plans() const {
  if (device_ == nullptr) return {};
  std::vector<Plan> found{plan()};
  for (const Plan& other : device_->plans(problem_)) {
    if (other != found[0] && workspace_bytes(other) <= workspace_limit()) found.push_back(other);
  }
  return found;
}

std::size_t Call::workspace_bytes(const Plan& plan) const {
  return device_->workspace_bytes(problem_, plan);
}

Plan Call::plan() const {
  if (options_.plan == nullptr) return default_plan(*device_, problem_, workspace_limit());
  const Plan given = parse_plan(options_.plan);
  device_->check(problem_, given);
  if (workspace_bytes(given) > workspace_limit()) {
    fail(WAVEMM_INVALID_ARGUMENT, "plan needs {} bytes of workspace, but workspace_bytes is {}",
         workspace_bytes(given), workspace_limit());
  }
  return given;
}

std::size_t Call::workspace_limit() const {
  return options_.workspace != nullptr ? options_.workspace_bytes : kAnyWorkspace;
}

void Call::run(const Plan& plan) const {
  if (logging()) {
    const DeviceInfo& info = device_->info();
    log_line(formatted("{} | {}:{} | {}", to_string(as_given_), backend_name(info.backend),
                       info.index, to_string(plan)));
  }
  const bool allocates = options_.allocate != nullptr && options_.workspace == nullptr;
  device_->run(problem_, plan,
               {.stream = options_.stream,
                .workspace = allocates ? allocate(workspace_bytes(plan)) : options_.workspace,
                .waits = options_.waits != 0});
}

void* Call::allocate(std::size_t bytes) const {
  if (bytes == 0) return nullptr;
  void* memory = options_.allocate(bytes, options_.allocate_user);
  if (memory == nullptr) fail(WAVEMM_OUT_OF_MEMORY, "allocate has no room for {} bytes", bytes);
  return memory;
}

}  // namespace wavemm
