#include "api/backends.hpp"

#include <array>

#include "core/error.hpp"
#include "cpu/device.hpp"
#include "gpu/devices.hpp"

namespace wavemm {
namespace {

/// In the order of wavemm_backend's values.
constexpr std::array kBackendNames{"auto", "cpu", "cuda", "hip", "opencl", "sim"};

[[noreturn]] void fail_absent(wavemm_backend backend) {
  const char* name = backend_name(backend);
  if (name == nullptr) {
    fail(WAVEMM_INVALID_ARGUMENT, "backend is {}, which is not a wavemm_backend", backend);
  }
  fail(WAVEMM_UNAVAILABLE, "this release of wavemm has no {} back end; use cpu or cuda", name);
}

}  // namespace

const char* backend_name(wavemm_backend backend) {
  return backend >= 0 && backend < std::ssize(kBackendNames) ? kBackendNames[backend] : nullptr;
}

Device& device_for(const Problem& problem, wavemm_backend backend) {
  if (backend < WAVEMM_BACKEND_AUTO || backend > WAVEMM_BACKEND_CUDA) fail_absent(backend);
  Device* on_gpu = gpu::device_for(problem, backend);
  return on_gpu != nullptr ? *on_gpu : cpu::device();
}

std::vector<DeviceInfo> list_devices(wavemm_backend backend) {
  if (backend == WAVEMM_BACKEND_CUDA) return gpu::list_devices();
  if (backend == WAVEMM_BACKEND_CPU) return {cpu::device().info()};
  if (backend != WAVEMM_BACKEND_AUTO) fail_absent(backend);
  std::vector<DeviceInfo> found;
  try {
    found = gpu::list_devices();
  } catch (const Error& error) {
    if (error.status() != WAVEMM_UNAVAILABLE) throw;
  }
  found.push_back(cpu::device().info());
  return found;
}

}  // namespace wavemm
