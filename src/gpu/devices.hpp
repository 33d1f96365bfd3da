#pragma once

#include <vector>

#include "core/device.hpp"

namespace wavemm::gpu {

/// Whether this is a GPU's own or managed memory. Never starts the driver, so a program that uses
/// only the CPU pays nothing for a GPU and can still fork.
bool owns(const void* pointer);

/// Throws if an operand is in memory that only a GPU can reach.
void check_host_can_reach(const Problem& problem);

/// The GPU that holds D. Throws if an operand is in memory that it cannot reach.
Device& device_for(const Problem& problem);

/// Throws WAVEMM_UNAVAILABLE, with what to install, if no GPU can be used.
std::vector<DeviceInfo> list_devices();

}  // namespace wavemm::gpu
