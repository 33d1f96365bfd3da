#include "gpu/device.hpp"

#include <array>
#include <memory>

#include "core/error.hpp"
#include "gpu/planner.hpp"
#include "gpu/program.hpp"

namespace wavemm::gpu {
namespace {

Facts facts_of(cuda::Ordinal ordinal) {
  const auto attribute = [&](int which) {
    int value = 0;
    cuda::check(cuda::api().device_attribute(&value, which, ordinal), "describe a GPU");
    return value;
  };
  return {.target = Target::parse(fmt::format("sm_{}{}", attribute(cuda::kComputeCapabilityMajor),
                                              attribute(cuda::kComputeCapabilityMinor))),
          .multiprocessors = attribute(cuda::kMultiprocessorCount),
          .l2_bytes = attribute(cuda::kL2CacheSize)};
}

void load_kernels(Context& context, const Program& program) {
  for (const KernelSpec& kernel : program.kernels()) context.load(kernel);
}

}  // namespace

/// Keeps the caller's context if it is on this GPU, and else borrows the GPU's primary one.
class GpuDevice::Activation {
 public:
  explicit Activation(GpuDevice& device) {
    cuda::Ordinal ordinal = -1;
    cuda::check(driver_.current_context(&context_), "find the current context");
    if (context_ != nullptr) cuda::check(driver_.current_device(&ordinal), "find the current GPU");
    if (ordinal == device.info_.index) return;
    context_ = device.primary_context();
    cuda::check(driver_.push_context(context_), "enter a context");
    borrowed_ = true;
  }
  Activation(const Activation&) = delete;
  Activation& operator=(const Activation&) = delete;
  ~Activation() {
    if (borrowed_) driver_.pop_context(&context_);
  }

  [[nodiscard]] cuda::Context context() const { return context_; }

 private:
  const cuda::Api& driver_ = cuda::api();
  cuda::Context context_ = nullptr;
  bool borrowed_ = false;
};

GpuDevice::GpuDevice(cuda::Ordinal ordinal) : facts_(facts_of(ordinal)) {
  std::array<char, 256> name{};
  cuda::check(cuda::api().device_name(name.data(), name.size() - 1, ordinal), "name a GPU");
  cuda::check(cuda::api().device_memory(&info_.memory_bytes, ordinal), "describe a GPU");
  info_.backend = WAVEMM_BACKEND_CUDA;
  info_.index = ordinal;
  info_.name = name.data();
  info_.arch = facts_.target.name();
  info_.units = facts_.multiprocessors;
  info_.truncating_sum_step = facts_.target.is_hopper() ? 16 : 0;
}

std::vector<Plan> GpuDevice::plans(const Problem& problem) const {
  return ranked_plans(facts_, problem);
}

void GpuDevice::check(const Problem& problem, const Plan& plan) const {
  check_plan(facts_, problem, plan);
}

std::size_t GpuDevice::workspace_bytes(const Problem& problem, const Plan& plan) const {
  return Program(facts_, problem, plan).workspace_bytes();
}

void GpuDevice::prepare(const Problem& problem, const Plan& plan) {
  const Activation active(*this);
  load_kernels(state_of(active.context()), Program(facts_, problem, plan));
}

void GpuDevice::run(const Problem& problem, const Plan& plan, const Resources& resources) {
  const Activation active(*this);
  Context& context = state_of(active.context());
  const Program program(facts_, problem, plan);
  // All are loaded before any runs, so that a failure leaves D untouched.
  load_kernels(context, program);

  const std::size_t bytes = program.workspace_bytes();
  if (bytes == 0 || resources.workspace != nullptr) {
    if (bytes > 0) check_can_reach(locate(resources.workspace), "workspace");
    program.launch(context, resources.workspace, resources.stream);
    return;
  }
  const auto free = [&](void* memory) { Context::free(memory, resources.stream); };
  const std::unique_ptr<void, decltype(free)> scratch(context.allocate(bytes, resources.stream),
                                                      free);
  program.launch(context, scratch.get(), resources.stream);
}

void GpuDevice::check_can_reach(const Memory& memory, const char* name) const {
  if (memory.kind == Memory::Kind::host) {
    fail(WAVEMM_INVALID_ARGUMENT, "{} is in host memory, but the product runs on GPU {}", name,
         info_.index);
  }
  if (memory.kind == Memory::Kind::device && memory.ordinal != info_.index) {
    fail(WAVEMM_INVALID_ARGUMENT, "{} is on GPU {}, but the product runs on GPU {}", name,
         memory.ordinal, info_.index);
  }
}

cuda::Context GpuDevice::primary_context() {
  const std::scoped_lock lock(mutex_);
  if (primary_ == nullptr) {
    cuda::check(cuda::api().retain_primary_context(&primary_, info_.index), "create a context");
  }
  return primary_;
}

Context& GpuDevice::state_of(cuda::Context context) {
  unsigned long long id = 0;
  cuda::check(cuda::api().context_id(context, &id), "identify a context");
  const std::scoped_lock lock(mutex_);
  return contexts_.try_emplace(id, info_.index, info_.arch, facts_.target.number >= 90)
      .first->second;
}

}  // namespace wavemm::gpu
