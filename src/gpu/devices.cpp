#include "gpu/devices.hpp"

#include <array>
#include <deque>

#include "core/error.hpp"
#include "gpu/device.hpp"
#include "gpu/memory.hpp"

namespace wavemm::gpu {
namespace {

struct Named {
  const void* data;
  const char* name;
};

std::array<Named, 4> operands_of(const Problem& problem) {
  return {{{problem.d.data, "d.data"},
           {problem.a.data, "a.data"},
           {problem.b.data, "b.data"},
           {problem.c.data, "c.data"}}};
}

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

bool owns(const void* pointer) { return locate(pointer).belongs_to_gpu(); }

void check_host_can_reach(const Problem& problem) {
  if (cuda::installed_api() == nullptr) return;
  for (const auto& [data, name] : operands_of(problem)) {
    if (locate(data).kind == Memory::Kind::device) {
      fail(WAVEMM_INVALID_ARGUMENT, "{} is in GPU memory, but the product runs on the CPU", name);
    }
  }
}

Device& device_for(const Problem& problem) {
  GpuDevice& device = all_devices().at(locate(problem.d.data).ordinal);
  if (!device.supported()) fail_too_old(WAVEMM_UNSUPPORTED, device);
  for (const auto& [data, name] : operands_of(problem)) device.check_can_reach(data, name);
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
