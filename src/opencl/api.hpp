// OpenCL 1.2, declared here so that building needs no headers. A test checks it against Khronos's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace wavemm::opencl {

using Status = std::int32_t;
using Count = std::uint32_t;
using Flags = std::uint64_t;
using Size = std::size_t;
using Handle = void*;

/// Khronos's names, less CL_.
#define WAVEMM_OPENCL_CONSTANTS(X)                               \
  X(kComplete, 0, COMPLETE)                                      \
  X(kAllocationFailure, -4, MEM_OBJECT_ALLOCATION_FAILURE)       \
  X(kOutOfHostMemory, -6, OUT_OF_HOST_MEMORY)                    \
  X(kInvalidBufferSize, -61, INVALID_BUFFER_SIZE)                \
  X(kPlatformName, 0x902, PLATFORM_NAME)                         \
  X(kAnyDevice, 0xffffffff, DEVICE_TYPE_ALL)                     \
  X(kCpuDevice, 2, DEVICE_TYPE_CPU)                              \
  X(kDeviceType, 0x1000, DEVICE_TYPE)                            \
  X(kDeviceUnits, 0x1002, DEVICE_MAX_COMPUTE_UNITS)              \
  X(kDeviceGroupSize, 0x1004, DEVICE_MAX_WORK_GROUP_SIZE)        \
  X(kDeviceLargestBuffer, 0x1010, DEVICE_MAX_MEM_ALLOC_SIZE)     \
  X(kDeviceMemory, 0x101f, DEVICE_GLOBAL_MEM_SIZE)               \
  X(kDeviceLocalMemory, 0x1023, DEVICE_LOCAL_MEM_SIZE)           \
  X(kDeviceName, 0x102b, DEVICE_NAME)                            \
  X(kDriverVersion, 0x102d, DRIVER_VERSION)                      \
  X(kDeviceVersion, 0x102f, DEVICE_VERSION)                      \
  X(kDevicePlatform, 0x1031, DEVICE_PLATFORM)                    \
  X(kDeviceDoubles, 0x1032, DEVICE_DOUBLE_FP_CONFIG)             \
  X(kDeviceFloatLanes, 0x103a, DEVICE_NATIVE_VECTOR_WIDTH_FLOAT) \
  X(kQueueContext, 0x1090, QUEUE_CONTEXT)                        \
  X(kQueueDevice, 0x1091, QUEUE_DEVICE)                          \
  X(kBufferSize, 0x1102, MEM_SIZE)                               \
  X(kBufferContext, 0x1106, MEM_CONTEXT)                         \
  X(kProgramDevices, 0x1162, PROGRAM_NUM_DEVICES)                \
  X(kProgramBinarySizes, 0x1165, PROGRAM_BINARY_SIZES)           \
  X(kProgramBinaries, 0x1166, PROGRAM_BINARIES)                  \
  X(kBuildLog, 0x1183, PROGRAM_BUILD_LOG)                        \
  X(kEventStatus, 0x11d3, EVENT_COMMAND_EXECUTION_STATUS)        \
  X(kReadWrite, 1, MEM_READ_WRITE)                               \
  X(kInHostMemory, 16, MEM_ALLOC_HOST_PTR)                       \
  X(kMapBothWays, 3, MAP_READ | CL_MAP_WRITE)

#define WAVEMM_DEFINE(name, value, theirs) inline constexpr auto name = value;
WAVEMM_OPENCL_CONSTANTS(WAVEMM_DEFINE)
#undef WAVEMM_DEFINE

// X(name, result, parameters, symbol)
#define WAVEMM_OPENCL_CALLS(X)                                                                     \
  X(list_platforms, Status, (Count, Handle*, Count*), clGetPlatformIDs)                            \
  X(list_devices, Status, (Handle, Flags, Count, Handle*, Count*), clGetDeviceIDs)                 \
  X(about_platform, Status, (Handle, Count, Size, void*, Size*), clGetPlatformInfo)                \
  X(about_device, Status, (Handle, Count, Size, void*, Size*), clGetDeviceInfo)                    \
  X(about_queue, Status, (Handle, Count, Size, void*, Size*), clGetCommandQueueInfo)               \
  X(about_buffer, Status, (Handle, Count, Size, void*, Size*), clGetMemObjectInfo)                 \
  X(about_program, Status, (Handle, Count, Size, void*, Size*), clGetProgramInfo)                  \
  X(about_event, Status, (Handle, Count, Size, void*, Size*), clGetEventInfo)                      \
  X(about_build, Status, (Handle, Handle, Count, Size, void*, Size*), clGetProgramBuildInfo)       \
  X(create_context, Handle, (void*, Count, const Handle*, void*, void*, Status*), clCreateContext) \
  X(create_queue, Handle, (Handle, Handle, Flags, Status*), clCreateCommandQueue)                  \
  X(create_buffer, Handle, (Handle, Flags, Size, void*, Status*), clCreateBuffer)                  \
  X(create_from_source, Handle, (Handle, Count, const char**, const Size*, Status*),               \
    clCreateProgramWithSource)                                                                     \
  X(create_from_binary, Handle,                                                                    \
    (Handle, Count, const Handle*, const Size*, const char**, Status*, Status*),                   \
    clCreateProgramWithBinary)                                                                     \
  X(create_kernel, Handle, (Handle, const char*, Status*), clCreateKernel)                         \
  X(retain_context, Status, (Handle), clRetainContext)                                             \
  X(release_context, Status, (Handle), clReleaseContext)                                           \
  X(release_queue, Status, (Handle), clReleaseCommandQueue)                                        \
  X(release_buffer, Status, (Handle), clReleaseMemObject)                                          \
  X(release_program, Status, (Handle), clReleaseProgram)                                           \
  X(release_kernel, Status, (Handle), clReleaseKernel)                                             \
  X(release_event, Status, (Handle), clReleaseEvent)                                               \
  X(build, Status, (Handle, Count, const Handle*, const char*, void*, void*), clBuildProgram)      \
  X(set_argument, Status, (Handle, Count, Size, const void*), clSetKernelArg)                      \
  X(launch, Status,                                                                                \
    (Handle, Handle, Count, const Size*, const Size*, const Size*, Count, const Handle*, Handle*), \
    clEnqueueNDRangeKernel)                                                                        \
  X(read, Status, (Handle, Handle, Count, Size, Size, void*, Count, const Handle*, Handle*),       \
    clEnqueueReadBuffer)                                                                           \
  X(write, Status,                                                                                 \
    (Handle, Handle, Count, Size, Size, const void*, Count, const Handle*, Handle*),               \
    clEnqueueWriteBuffer)                                                                          \
  X(copy, Status, (Handle, Handle, Handle, Size, Size, Size, Count, const Handle*, Handle*),       \
    clEnqueueCopyBuffer)                                                                           \
  X(fill, Status, (Handle, Handle, const void*, Size, Size, Size, Count, const Handle*, Handle*),  \
    clEnqueueFillBuffer)                                                                           \
  X(map, void*,                                                                                    \
    (Handle, Handle, Count, Flags, Size, Size, Count, const Handle*, Handle*, Status*),            \
    clEnqueueMapBuffer)                                                                            \
  X(await_events, Status, (Count, const Handle*), clWaitForEvents)                                 \
  X(flush, Status, (Handle), clFlush)                                                              \
  X(finish, Status, (Handle), clFinish)

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration.
#define WAVEMM_DECLARE(name, result, parameters, symbol) result(*name) parameters = nullptr;
  WAVEMM_OPENCL_CALLS(WAVEMM_DECLARE)
#undef WAVEMM_DECLARE
};

/// Throws WAVEMM_UNAVAILABLE with no ICD loader, and in the child of a process that used it.
const Api& cl();

/// Throws unless `status` is success. `action` completes "OpenCL failed to ...".
void check(Status status, const char* action);

using Owned = std::shared_ptr<void>;

/// Owns what `create(arguments..., &status)` makes.
template <class Create, class... Arguments>
Owned created(const char* action, Status (*release)(Handle), Create create,
              Arguments... arguments) {
  Status status = 0;
  Handle handle = create(arguments..., &status);
  check(status, action);
  return {handle, release};
}

using Query = Status (*)(Handle, Count, Size, void*, Size*);

template <class Value>
Value fact_of(Query query, Handle subject, Count what) {
  Value value{};
  check(query(subject, what, sizeof(value), &value, nullptr), "answer a query");
  return value;
}

std::string text_of(Query query, Handle subject, Count what);

/// Of every platform, in the order of their indices. Throws WAVEMM_UNAVAILABLE if there is none.
std::vector<Handle> device_ids();

Owned make_context(Handle device);
Owned make_queue(Handle context, Handle device);
Owned make_buffer(Handle context, Size bytes, Flags flags = kReadWrite);

}  // namespace wavemm::opencl
