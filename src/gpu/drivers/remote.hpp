#pragma once

#include <memory>

#include "core/device.hpp"
#include "gpu/drivers/driver.hpp"
#include "staging/remote.hpp"

namespace wavemm::gpu {

/// `card` is one of the driver's.
std::unique_ptr<staging::Remote> make_remote(Driver& driver, Device& card);

}  // namespace wavemm::gpu
