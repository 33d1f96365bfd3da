#pragma once

#include "core/device.hpp"

namespace wavemm::cpu {

Device& device();

}  // namespace wavemm::cpu
