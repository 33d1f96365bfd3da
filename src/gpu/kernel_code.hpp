#pragma once

#include <string>

#include "gpu/kernel_spec.hpp"

namespace wavemm::gpu {

/// A kernel's machine code: from the disk cache, or else compiled and put there.
std::string kernel_code(const KernelSpec& spec, const std::string& arch);

}  // namespace wavemm::gpu
