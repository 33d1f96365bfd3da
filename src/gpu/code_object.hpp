#pragma once

#include <string>
#include <string_view>

namespace wavemm::gpu {

/// What a kernel takes from the GPU. See wavemm_kernel_info.
struct Usage {
  int vector_registers = 0, scalar_registers = 0, spilled_registers = 0;
  int scratch_bytes = 0;
  int static_shared_bytes = 0;
};

/// Reads it from a cubin or an AMD code object whose only kernel has this name.
Usage usage_of(std::string_view code, const std::string& kernel);

}  // namespace wavemm::gpu
