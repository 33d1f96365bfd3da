#include "cpu/device.hpp"

#include "core/create_once.hpp"
#include "core/system.hpp"
#include "cpu/copy.hpp"
#include "cpu/loop_nest.hpp"
#include "cpu/machine.hpp"
#include "cpu/planner.hpp"

namespace wavemm::cpu {
namespace {

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(const Machine& machine) : machine_(machine) {
    info_.backend = WAVEMM_BACKEND_CPU;
    info_.name = os::processor_name();
    info_.arch = machine_.isa.name;
    info_.memory_bytes = os::memory_bytes();
    info_.units = machine_.threads;
    if (machine_.isa.bf16_dots != nullptr) info_.departures = WAVEMM_FLUSHES_BF16_SUBNORMALS;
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

  void copy(const Problem& copy, void* /*stream*/) override { copy_operand(machine_, copy); }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

 private:
  Machine machine_;
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Device> make_device(const Machine& machine) {
  return std::make_unique<CpuDevice>(machine);
}

const Machine& machine() {
  static constinit std::atomic<Machine*> instance{nullptr};
  return create_once(instance, [] { return std::make_unique<Machine>(detect_machine()); });
}

Device& device() {
  static constinit std::atomic<Device*> instance{nullptr};
  return create_once(instance, [] { return make_device(machine()); });
}

}  // namespace wavemm::cpu
