// AMD's HIP runtime, of ROCm 6 or 7. Tests check these declarations
// against its header.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpu/drivers/driver.hpp"

namespace wavemm::hip {

using gpu::Function, gpu::Ordinal, gpu::Result;

inline constexpr int kMemoryTypeHost = 1;
inline constexpr int kMemoryTypeDevice = 2;
inline constexpr int kMemoryTypeManaged = 3;
inline constexpr int kPointerBufferId = 7;

/// The largest grid: along x in threads, along y and z in blocks.
inline constexpr std::uint64_t kMaxThreadsAlongX = 0xffff'ffff;
inline constexpr unsigned kMaxBlocksAlongYZ = 0xffff;

struct PointerAttributes {
  int type;
  Ordinal device;
  std::array<std::uint64_t, 3> unused;
};

struct alignas(8) DeviceProperties {
  std::array<char, 388> before_units;
  int units;  ///< On RDNA, pairs of compute units.
  std::array<char, 224> before_l2_bytes;
  int l2_bytes;
  std::array<char, 540> before_arch;
  std::array<char, 256> arch;
  std::array<char, 56> rest;
};

// X(name, parameters, symbol)
#define WAVEMM_HIP_CALLS(X)                                                                       \
  X(error_string, (Result, const char**), hipDrvGetErrorString)                                   \
  X(take_last_error, (), hipGetLastError)                                                         \
  X(device_properties, (DeviceProperties*, Ordinal), hipGetDevicePropertiesR0600)                 \
  X(current_device, (Ordinal*), hipGetDevice)                                                     \
  X(set_device, (Ordinal), hipSetDevice)                                                          \
  X(pointer_attributes, (PointerAttributes*, const void*), hipPointerGetAttributes)               \
  X(pointer_attribute, (void*, int, void*), hipPointerGetAttribute)                               \
  X(launch,                                                                                       \
    (Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, gpu::Stream, \
     void**, void**),                                                                             \
    hipModuleLaunchKernel)

struct Api {
  explicit Api(const SharedLibrary& library){
      WAVEMM_HIP_CALLS(WAVEMM_BIND_CALL)} WAVEMM_HIP_CALLS(WAVEMM_DECLARE_CALL)
};

/// The driver if the process has loaded and started HIP, and so may hold its memory; else null.
/// Any question to HIP would start it, and a process that has started it cannot fork.
gpu::Driver* running_driver();

/// The started driver. Throws WAVEMM_UNAVAILABLE, with the remedy, if it cannot be used.
gpu::Driver& driver();

/// Where to look for one of ROCm's libraries, such as "libhiprtc", best first: the copy that the
/// process has loaded, one beside its HIP runtime, the loader's path, ROCM_PATH and /opt/rocm.
std::vector<std::string> library_names(std::string_view stem);

}  // namespace wavemm::hip
