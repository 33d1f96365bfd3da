#pragma once

#include <vector>

#include "core/device.hpp"

namespace wavemm {

/// Null if `backend` is not a wavemm_backend.
const char* backend_name(wavemm_backend backend);

/// The device of the options' back end that holds the problem's operands.
Device& device_for(const Problem& problem, const wavemm_options& options);

/// See wavemm_list_devices().
std::vector<DeviceInfo> list_devices(wavemm_backend backend);

}  // namespace wavemm
