// What the clblast driver needs of the bench's OpenCL device.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "harness/device.hpp"

namespace wavemm::bench {

/// OpenCL's buffers have no addresses, so each is given a range of the host's that nothing may
/// touch.
class OpenclDevice : public harness::Device {
 public:
  using Device::Device;

  struct Place {
    cl_mem buffer;  ///< Null for an address of the host's own memory.
    std::size_t offset;
  };

  [[nodiscard]] virtual Place place_of(const void* address) const = 0;
  [[nodiscard]] virtual cl_device_id id() const = 0;
};

}  // namespace wavemm::bench
