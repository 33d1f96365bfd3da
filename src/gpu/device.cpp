#include "gpu/device.hpp"

#include <utility>

#include "core/error.hpp"
#include "gpu/planner.hpp"
#include "gpu/program.hpp"

namespace wavemm::gpu {
namespace {

void load_kernels(Context& context, const Program& program) {
  for (const KernelSpec& kernel : program.kernels()) context.load(kernel);
}

/// docs/accuracy.md gives the sources. Of all this, the simulator models only the flushing.
void describe_arithmetic(const Target& target, DeviceInfo& info) {
  if (target.family == Family::cdna && target.number == 0x90a) {
    info.departures = WAVEMM_FLUSHES_SUBNORMALS;
  }
  if (info.backend == WAVEMM_BACKEND_SIM) return;
  if (target.is_nvidia()) info.truncating_sum_step = target.number < 90 ? 8 : 16;
  if (target.family == Family::rdna3) {
    info.truncating_sum_step = 2;
    info.departures = WAVEMM_INEXACT_SUMS;
  }
}

void check_operands(const Problem& p) {
  if (p.a.type > Type::bf16 || p.d.type > Type::bf16 || p.a.indirect || p.b.indirect ||
      p.c.indirect || p.d.indirect) {
    fail(WAVEMM_UNSUPPORTED, "only the CPU takes these types or arrays of pointers yet");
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
  check_operands(problem);
  return ranked_plans(facts_for(problem), problem);
}

void GpuDevice::check(const Problem& problem, const Plan& plan) const {
  check_operands(problem);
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
      return;
    }
    const Scratch scratch(context, bytes, resources.stream);
    program.launch(context, scratch.data(), resources.stream);
  };
  // A copy of `work` would go on the heap.
  with_context_to_run(problem, plan, resources.workspace, std::cref(work));
}

}  // namespace wavemm::gpu
