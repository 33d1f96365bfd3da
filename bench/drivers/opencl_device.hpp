// OpenCL devices for the clblast driver. These functions are null unless it was built.
#pragma once

#include <vector>

#include "harness/device.hpp"

namespace wavemm::bench {

/// Of every platform. Throws if there is none.
[[gnu::weak]] std::vector<DeviceInfo> opencl_devices();

[[gnu::weak]] std::unique_ptr<harness::Device> open_opencl_device(const DeviceInfo& info);

}  // namespace wavemm::bench
