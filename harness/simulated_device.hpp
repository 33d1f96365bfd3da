#pragma once

#include <memory>
#include <string>

#include "harness/device.hpp"

namespace wavemm::harness {

/// Opens the simulator for any arch that it takes, such as gfx1201:wave64 or gfx1030, or throws
/// the library's reason not to. Its memory and streams are the CPU's.
std::unique_ptr<Device> open_simulated_device(const std::string& arch);

/// For wavemm_options::arch: null, unless the device is simulated.
inline const char* arch_option(const DeviceInfo& info) {
  return info.backend == WAVEMM_BACKEND_SIM ? info.arch.c_str() : nullptr;
}

}  // namespace wavemm::harness
