#include "gpu/device.hpp"

#include <utility>

#include "core/error.hpp"
#include "gpu/packing.hpp"
#include "gpu/planner.hpp"
#include "gpu/program.hpp"

namespace wavemm::gpu {
namespace {

void load_kernels(Context& context, const Program& program) {
  for (const KernelSpec& kernel : program.kernels()) context.load(kernel);
}

/// docs/accuracy.md gives the sources. Of all this, the simulator models only the flushing.
void describe_arithmetic(const Target& target, DeviceInfo& info) {
  if (target.flushes_subnormals()) info.departures = WAVEMM_FLUSHES_SUBNORMALS;
  if (info.backend == WAVEMM_BACKEND_SIM) return;
  if (target.is_nvidia()) info.truncating_sum_step = target.number < 90 ? 8 : 16;
  if (target.family == Family::rdna3) {
    info.truncating_sum_step = 2;
    info.departures = WAVEMM_INEXACT_SUMS;
  }
}

}  // namespace

GpuDevice::GpuDevice(const Facts& facts, DeviceInfo info)
    : facts_(facts), distrustful_facts_(facts), info_(std::move(info)) {
  if (!target().supported()) {
    fail(WAVEMM_UNSUPPORTED, "{} is {}, but wavemm needs sm_80 or later", info_.name,
         target().name());
  }
  distrustful_facts_.trusts_matrix_unit = false;
  info_.arch = target().name();
  info_.units = facts.multiprocessors;
  describe_arithmetic(target(), info_);
}

std::vector<Plan> GpuDevice::plans(const Problem& problem) const {
  return ranked_plans(facts_for(problem), problem);
}

void GpuDevice::check(const Problem& problem, const Plan& plan) const {
  check_plan(facts_for(problem), problem, plan);
}

std::size_t GpuDevice::workspace_bytes(const Problem& problem, const Plan& plan) const {
  return Program(facts_for(problem), problem, plan).workspace_bytes();
}

void GpuDevice::prepare(const Problem& problem, const Plan& plan) {
  const Program program(facts_for(problem), problem, plan);
  with_context([&](Context& context) { load_kernels(context, program); });
}

void GpuDevice::run(const Problem& problem, const Plan& plan, const Resources& resources) {
  const Program program(facts_for(problem), problem, plan);
  const auto work = [&](Context& context) {
    // All are loaded before any runs, so that a failure leaves D untouched.
    load_kernels(context, program);
    const std::size_t bytes = program.workspace_bytes();
    if (bytes == 0 || resources.workspace != nullptr) {
      if (bytes > 0) check_workspace(resources.workspace);
      program.launch(context, resources.workspace, resources.stream);
    } else {
      const Scratch scratch(context, bytes, resources.stream);
      program.launch(context, scratch.data(), resources.stream);
    }
    if (resources.waits) context.await(resources.stream);
  };
  // A copy of `work` would go on the heap.
  with_context_to_run(problem, &plan, resources.workspace, std::cref(work));
}

void GpuDevice::copy(const Problem& copy, void* stream) {
  with_context_to_run(copy, nullptr, nullptr,
                      [&](Context& context) { copy_operand(context, facts_, copy, stream); });
}

}  // namespace wavemm::gpu
