#include "api/backends.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "cpu/device.hpp"
#include "gpu/drivers/cards.hpp"
#include "gpu/kernel_code.hpp"
#include "gpu/sim/device.hpp"

namespace wavemm {
namespace {

/// In the order of wavemm_backend's values.
constexpr std::array kBackendNames{"auto", "cpu", "cuda", "hip", "opencl", "sim"};

[[noreturn]] void fail_absent(wavemm_backend backend) {
  const char* name = backend_name(backend);
  if (name == nullptr) {
    fail(WAVEMM_INVALID_ARGUMENT, "backend is {}, which is not a wavemm_backend", backend);
  }
  fail(WAVEMM_UNAVAILABLE, "this release of wavemm has no {} back end; use cpu, cuda, hip or sim",
       name);
}

/// A feature that `arch` leaves out, such as :xnack-, may have either setting.
void check_arch(const gpu::GpuDevice* card, const char* arch) {
  const gpu::Target asked = gpu::Target::parse(arch);
  if (card == nullptr) {
    fail(WAVEMM_INVALID_ARGUMENT, "arch is {}, but the product runs on the CPU", asked.name());
  }
  const std::vector<std::string> names = gpu::loosened(card->target().processor);
  if (std::ranges::find(names, asked.name()) == names.end()) {
    fail(WAVEMM_INVALID_ARGUMENT, "arch is {}, but the product runs on GPU {}, which is {}",
         asked.name(), card->info().index, card->info().arch);
  }
}

}  // namespace

const char* backend_name(wavemm_backend backend) {
  return backend >= 0 && backend < std::ssize(kBackendNames) ? kBackendNames[backend] : nullptr;
}

Device& device_for(const Problem& problem, const wavemm_options& options) {
  const wavemm_backend backend = options.backend;
  const bool simulated = backend == WAVEMM_BACKEND_SIM;
  if (!simulated && (backend < WAVEMM_BACKEND_AUTO || backend > WAVEMM_BACKEND_HIP)) {
    fail_absent(backend);
  }
  gpu::GpuDevice* card = gpu::card_for(problem, backend);
  if (simulated) return gpu::SimDevice::of(options.arch);
  if (options.arch != nullptr) check_arch(card, options.arch);
  return card != nullptr ? *card : cpu::device();
}

std::vector<DeviceInfo> list_devices(wavemm_backend backend) {
  if (backend == WAVEMM_BACKEND_CUDA || backend == WAVEMM_BACKEND_HIP) {
    return gpu::list_cards(backend);
  }
  if (backend == WAVEMM_BACKEND_CPU) return {cpu::device().info()};
  if (backend == WAVEMM_BACKEND_SIM) return gpu::SimDevice::list();
  if (backend != WAVEMM_BACKEND_AUTO) fail_absent(backend);
  std::vector<DeviceInfo> found;
  for (const wavemm_backend vendor : {WAVEMM_BACKEND_CUDA, WAVEMM_BACKEND_HIP}) {
    try {
      std::ranges::copy(gpu::list_cards(vendor), std::back_inserter(found));
    } catch (const Error& error) {
      if (error.status() != WAVEMM_UNAVAILABLE) throw;
    }
  }
  found.push_back(cpu::device().info());
  return found;
}

}  // namespace wavemm
