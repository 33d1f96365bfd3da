#include "api/backends.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "cpu/device.hpp"
#include "gpu/drivers/cards.hpp"
#include "gpu/kernel_code.hpp"
#include "gpu/sim/device.hpp"
#include "opencl/device.hpp"

namespace wavemm {
namespace {

/// In the order of wavemm_backend's values.
constexpr std::array kBackendNames{"auto", "cpu", "cuda", "hip", "opencl", "sim"};

void check_backend(wavemm_backend backend) {
  if (backend_name(backend) == nullptr) {
    fail(WAVEMM_INVALID_ARGUMENT, "backend is {}, which is not a wavemm_backend", backend);
  }
}

Device& opencl_device_for(const Problem& problem, const wavemm_options& options) {
  if (options.backend != WAVEMM_BACKEND_AUTO && options.backend != WAVEMM_BACKEND_OPENCL) {
    fail(WAVEMM_INVALID_ARGUMENT, "d is in an OpenCL buffer, but backend is {}",
         backend_name(options.backend));
  }
  if (options.arch != nullptr) {
    fail(WAVEMM_INVALID_ARGUMENT, "arch is {}, but the product runs on OpenCL", options.arch);
  }
  // The host copies what is in no buffer.
  if (!problem.d.buffer) gpu::card_for(problem, WAVEMM_BACKEND_CPU);
  return opencl::device_for(problem, options.stream, options.device);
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
  check_backend(backend);
  if (backend == WAVEMM_BACKEND_OPENCL || problem.d.buffer) {
    return opencl_device_for(problem, options);
  }
  if (options.device != 0) {
    fail(WAVEMM_INVALID_ARGUMENT, "device is {}, but only OpenCL takes one: D decides the rest",
         options.device);
  }
  gpu::GpuDevice* card = gpu::card_for(problem, backend);
  if (backend == WAVEMM_BACKEND_SIM) return gpu::SimDevice::of(options.arch);
  if (options.arch != nullptr) check_arch(card, options.arch);
  return card != nullptr ? *card : cpu::device();
}

std::vector<DeviceInfo> list_devices(wavemm_backend backend) {
  if (backend == WAVEMM_BACKEND_CUDA || backend == WAVEMM_BACKEND_HIP) {
    return gpu::list_cards(backend);
  }
  if (backend == WAVEMM_BACKEND_CPU) return {cpu::device().info()};
  if (backend == WAVEMM_BACKEND_SIM) return gpu::SimDevice::list();
  if (backend == WAVEMM_BACKEND_OPENCL) return opencl::list_devices();
  check_backend(backend);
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
