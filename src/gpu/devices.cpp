#include "gpu/devices.hpp"

#include <deque>
#include <utility>

#include "core/error.hpp"
#include "gpu/device.hpp"
#include "gpu/memory.hpp"

namespace wavemm::gpu {
namespace {

std::deque<GpuDevice>& all_devices() {
  const cuda::Api& driver = cuda::api();
  static std::deque<GpuDevice>& devices = *new std::deque<GpuDevice>([&] {
    int count = 0;
    cuda::check(driver.device_count(&count), "count the GPUs");
    std::deque<GpuDevice> found;
    for (int ordinal = 0; ordinal < count; ++ordinal) found.emplace_back(ordinal);
    return found;
  }());
  return devices;
}

[[noreturn]] void fail_too_old(wavemm_status status, const GpuDevice& device) {
  fail(status, "{} is {}, but wavemm needs sm_80 or later", device.info().name, device.info().arch);
}

}  // namespace

Device* device_for(const Problem& problem, wavemm_backend backend) {
  if (backend != WAVEMM_BACKEND_CUDA && cuda::installed_api() == nullptr) return nullptr;
  const Memory of_d = locate(problem.d.data);
  GpuDevice* device = nullptr;
  if (backend == WAVEMM_BACKEND_CUDA || (backend == WAVEMM_BACKEND_AUTO && of_d.belongs_to_gpu())) {
    device = &all_devices().at(of_d.ordinal);
    if (!device->supported()) fail_too_old(WAVEMM_UNSUPPORTED, *device);
  }

  const auto check = [&](const Memory& memory, const char* name) {
    if (device != nullptr) {
      device->check_can_reach(memory, name);
    } else if (memory.kind == Memory::Kind::device) {
      fail(WAVEMM_INVALID_ARGUMENT, "{} is in GPU memory, but the product runs on the CPU", name);
    }
  };
  check(of_d, "d.data");
  for (const auto& [data, name] : {std::pair{problem.a.data, "a.data"},
                                   {problem.b.data, "b.data"},
                                   {problem.c.data, "c.data"}}) {
    if (data != nullptr) check(locate(data), name);
  }
  return device;
}

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> found;
  for (const GpuDevice& device : all_devices()) {
    if (device.supported()) found.push_back(device.info());
  }
  // The driver does not start with no GPU at all.
  if (found.empty()) fail_too_old(WAVEMM_UNAVAILABLE, all_devices().at(0));
  return found;
}

}  // namespace wavemm::gpu
