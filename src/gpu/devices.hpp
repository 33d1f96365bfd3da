#pragma once

#include <vector>

#include "core/device.hpp"

namespace wavemm::gpu {

/// The GPU that holds D, or null if the product belongs on the CPU. `backend` is auto, cpu or cuda.
/// Throws if an operand is in memory that the chosen side cannot reach.
Device* device_for(const Problem& problem, wavemm_backend backend);

/// Throws WAVEMM_UNAVAILABLE, with what to install, if no GPU can be used.
std::vector<DeviceInfo> list_devices();

}  // namespace wavemm::gpu
