#include "gpu/absent_device.hpp"

#include <map>
#include <mutex>

#include "core/error.hpp"
#include "gpu/disk_cache.hpp"
#include "gpu/kernel_code.hpp"
#include "gpu/program.hpp"

namespace wavemm::gpu {
namespace {

DeviceInfo info_of(const Target& target) {
  DeviceInfo info;
  info.backend = target.is_nvidia() ? WAVEMM_BACKEND_CUDA : WAVEMM_BACKEND_HIP;
  info.name = "arch";
  return info;
}

}  // namespace

AbsentDevice& AbsentDevice::of(const Target& target) {
  static std::mutex mutex;
  static auto& devices = *new std::map<std::string, AbsentDevice>;
  const std::scoped_lock lock(mutex);
  return devices.try_emplace(target.name(), target).first->second;
}

AbsentDevice::AbsentDevice(const Target& target)
    : GpuDevice(Facts::typical(target), info_of(target)) {}

std::vector<CompiledKernel> AbsentDevice::compile(const Problem& problem, const Plan& plan) const {
  const Compiler& compiler = compiler_for(target());
  const Facts facts = Facts::typical(target());
  const std::filesystem::path folder = DiskCache::default_folder();
  std::vector<CompiledKernel> kernels;
  for (const KernelSpec& kernel : Program(facts, problem, plan).kernels()) {
    const std::string code = kernel_code(compiler, kernel, target());
    if (!DiskCache(folder).load(cache_key(compiler, kernel, target()))) {
      fail(WAVEMM_UNAVAILABLE,
           "cannot keep kernels in '{}': set WAVEMM_CACHE_DIR to a private, writable folder",
           folder.string());
    }
    kernels.push_back({kernel.name(), code, usage_of(code, kernel.name()), kernel.shared_bytes()});
  }
  if (const auto check = self_check_kernel(target(), problem); check && !target().proven()) {
    kernel_code(compiler, *check, target());
  }
  return kernels;
}

void AbsentDevice::with_context(const std::function<void(Context&)>& /*work*/) const {
  fail(WAVEMM_UNAVAILABLE, "there is no {} to run on", target().name());
}

}  // namespace wavemm::gpu
