#pragma once

#include <string>

#include "gpu/drivers/driver.hpp"
#include "gpu/target.hpp"

namespace wavemm::gpu {

/// Runs a self_check_kernel() in the current context, unless the disk cache has its outcome. Gives
/// what went wrong, or nothing if it passed. Trouble that may pass, such as a full memory, throws.
std::string find_fault(const Driver& driver, Context& context, const Target& target,
                       const KernelSpec& kernel);

}  // namespace wavemm::gpu
