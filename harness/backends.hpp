// The implementations behind open_device().
#pragma once

#include "harness/device.hpp"

namespace wavemm::harness {

std::unique_ptr<Device> open_cpu_device(const DeviceInfo& info);
std::unique_ptr<Device> open_gpu_device(const DeviceInfo& info);
std::unique_ptr<Device> open_opencl_device(const DeviceInfo& info);

}  // namespace wavemm::harness
