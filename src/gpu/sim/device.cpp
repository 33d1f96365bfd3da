#include "gpu/sim/device.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/error.hpp"
#include "core/system.hpp"
#include "gpu/sim/context.hpp"
#include "gpu/sim/simulator.hpp"

namespace wavemm::gpu {
namespace {

DeviceInfo info_of(const Target& target) {
  const std::vector<std::string> names = Target::known();
  const std::string bare = target.processor.substr(0, target.processor.find(':'));
  const auto processor_of = [](const std::string& name) { return Target::parse(name).processor; };
  DeviceInfo info;
  info.backend = WAVEMM_BACKEND_SIM;
  info.index = static_cast<int>(std::ranges::find(names, bare, processor_of) - names.begin());
  info.name = "simulated " + target.name();
  info.memory_bytes = os::memory_bytes();
  return info;
}

/// Keeps a call within a few minutes of one core.
void check_is_brief(const Problem& problem, const Plan& plan) {
  constexpr int kFastBits = 38, kSlowBits = 35;
  constexpr int kSetUpAsDepth = 256;  // What a tile costs beside its steps along k.
  const int bits = plan.fma == 0 && bytes_of(problem.a.type) <= 2 ? kFastBits : kSlowBits;
  const auto padded = [](std::int64_t size, int tile) {
    return std::ceil(static_cast<double>(size) / tile) * tile;
  };
  const double work = static_cast<double>(problem.batches) * padded(problem.m, plan.tile_m) *
                      padded(problem.n, plan.tile_n) *
                      (padded(problem.k, plan.tile_k) + kSetUpAsDepth);
  if (work > std::exp2(bits)) {
    fail(WAVEMM_UNSUPPORTED,
         "too slow to simulate: in whole tiles this is 2^{:.1f} multiply-adds, and the limit is "
         "2^{} on 8- and 16-bit matrix instructions and 2^{} otherwise",
         std::log2(work), kFastBits, kSlowBits);
  }
}

}  // namespace

SimDevice& SimDevice::of(const char* arch) {
  if (arch == nullptr) {
    fail(WAVEMM_INVALID_ARGUMENT,
         "arch is null, but must name the GPU to simulate, such as gfx1100");
  }
  const Target target = Target::parse(arch);
  Simulator::get();
  static constinit std::map<std::string, SimDevice>* devices = nullptr;
  const auto lock = lock_simulator();
  if (devices == nullptr) devices = new std::map<std::string, SimDevice>;
  return devices->try_emplace(target.name(), target).first->second;
}

std::vector<DeviceInfo> SimDevice::list() {
  std::vector<DeviceInfo> found;
  for (const std::string& name : Target::known()) found.push_back(of(name.c_str()).info());
  return found;
}

SimDevice::SimDevice(const Target& target, SimKernels::GetCompiler compiler)
    : GpuDevice(Facts::typical(target), info_of(target)), kernels_(target, std::move(compiler)) {}

void SimDevice::with_context(const std::function<void(Context&)>& work) const {
  SimContext context(kernels_);
  work(context);
}

void SimDevice::with_context_to_run(const Problem& problem, const Plan* plan, void* workspace,
                                    const std::function<void(Context&)>& work) const {
  if (plan != nullptr) check_is_brief(problem, *plan);
  SimContext context(kernels_);
  context.declare_operands(problem);
  const std::size_t bytes = workspace != nullptr ? workspace_bytes(problem, *plan) : 0;
  if (bytes > 0) context.declare_scratch(workspace, bytes);
  work(context);
}

}  // namespace wavemm::gpu
