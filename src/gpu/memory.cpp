#include "gpu/memory.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "gpu/cuda_api.hpp"

namespace wavemm::gpu {
namespace {

bool host_can_read(const void* pointer) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(pointer), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

}  // namespace

Memory locate(const void* pointer) {
  const cuda::Api* driver = cuda::installed_api();
  if (driver == nullptr) return {};
  // In a forked child the driver answers nothing, but the kernel still knows what would crash.
  if (cuda::forked()) return {host_can_read(pointer) ? Memory::Kind::host : Memory::Kind::device};

  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  constexpr std::array kAsked{cuda::kPointerMemoryType, cuda::kPointerIsManaged,
                              cuda::kPointerDeviceOrdinal};
  std::array<void*, kAsked.size()> answers{&type, &managed, &ordinal};
  const cuda::Result result =
      driver->pointer_attributes(kAsked.size(), kAsked.data(), answers.data(), pointer);
  if (result != cuda::kSuccess || type == 0) return {};
  if (managed != 0) return {Memory::Kind::managed, ordinal};
  return {type == cuda::kMemoryTypeDevice ? Memory::Kind::device : Memory::Kind::pinned, ordinal};
}

}  // namespace wavemm::gpu
