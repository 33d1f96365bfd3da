#include "cpu/device.hpp"

#include <unistd.h>

#include "core/create_once.hpp"
#include "cpu/copy.hpp"
#include "cpu/loop_nest.hpp"
#include "cpu/machine.hpp"
#include "cpu/planner.hpp"

namespace wavemm::cpu {
namespace {

class CpuDevice final : public Device {
 public:
  CpuDevice() : machine_(detect_machine()) {
    info_.backend = WAVEMM_BACKEND_CPU;
    info_.name = processor_name();
    info_.arch = machine_.isa.name;
    info_.memory_bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    info_.units = machine_.threads;
  }

  [[nodiscard]] std::vector<Plan> plans(const Problem& problem) const override {
    return plans_for(machine_, problem);
  }

  void check(const Problem& problem, const Plan& plan) const override {
    check_plan(machine_, problem, plan);
  }

  /// A caller's workspace is GPU memory. Here each thread keeps its own scratch.
  [[nodiscard]] std::size_t workspace_bytes(const Problem& /*problem*/,
                                            const Plan& /*plan*/) const override {
    return 0;
  }

  void prepare(const Problem& /*problem*/, const Plan& /*plan*/) override {}

  void run(const Problem& problem, const Plan& plan, const Resources& /*resources*/) override {
    multiply(machine_, problem, plan);
  }

  void copy(const Problem& copy, void* /*stream*/) override { copy_operand(copy); }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

 private:
  Machine machine_;
  DeviceInfo info_;
};

}  // namespace

Device& device() {
  static constinit std::atomic<CpuDevice*> instance{nullptr};
  return create_once(instance, [] { return std::make_unique<CpuDevice>(); });
}

}  // namespace wavemm::cpu
