#include "harness/device.hpp"

#include "core/error.hpp"
#include "harness/backends.hpp"

namespace wavemm::harness {

std::unique_ptr<Device> open_device(const DeviceInfo& info) {
  switch (info.backend) {
    case WAVEMM_BACKEND_CPU:
    case WAVEMM_BACKEND_SIM:
      return open_cpu_device(info);
    case WAVEMM_BACKEND_CUDA:
    case WAVEMM_BACKEND_HIP:
      return open_gpu_device(info);
    case WAVEMM_BACKEND_OPENCL:
      return open_opencl_device(info);
    default:
      fail(WAVEMM_UNSUPPORTED, "the harness cannot drive the back end of {}", info.name);
  }
}

}  // namespace wavemm::harness
