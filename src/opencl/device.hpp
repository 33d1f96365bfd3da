#pragma once

#include <vector>

#include "core/device.hpp"
#include "staging/remote.hpp"

namespace wavemm::opencl {

/// The queue's device, or with no queue the one with this index. Throws unless it can run the
/// problem, and its buffers hold their operands.
Device& device_for(const Problem& problem, void* queue, int index);

/// Throws WAVEMM_UNAVAILABLE, with what to install, if there is none.
std::vector<DeviceInfo> list_devices();

/// A way to stage products on one of those.
std::unique_ptr<staging::Remote> make_remote(const DeviceInfo& device);

}  // namespace wavemm::opencl
