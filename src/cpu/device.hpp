#pragma once

#include <memory>

#include "core/device.hpp"
#include "cpu/machine.hpp"

namespace wavemm::cpu {

std::unique_ptr<Device> make_device(const Machine& machine);

/// The process's. Both throw as detect_machine() does.
const Machine& machine();
Device& device();

}  // namespace wavemm::cpu
