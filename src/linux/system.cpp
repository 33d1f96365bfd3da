#include "core/system.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#ifdef __aarch64__
#include <asm/hwcap.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <optional>

#include "core/environment.hpp"

namespace wavemm {

std::string_view environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

namespace os {
namespace {

/// The main thread's, since the caller may be pinned to one CPU.
std::optional<cpu_set_t> affinity() {
  cpu_set_t mask;
  if (sched_getaffinity(getpid(), sizeof(mask), &mask) != 0) return std::nullopt;
  return mask;
}

}  // namespace

std::int64_t cpus() {
  const std::optional<cpu_set_t> mask = affinity();
  const std::int64_t allowed = mask ? CPU_COUNT(&*mask) : sysconf(_SC_NPROCESSORS_ONLN);
  std::int64_t quota = 0, period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0)
    return std::min(allowed, (quota + period - 1) / period);
  return allowed;
}

std::int64_t cache_bytes(int level) {
  return sysconf(level == 1 ? _SC_LEVEL1_DCACHE_SIZE : _SC_LEVEL2_CACHE_SIZE);
}

std::string processor_name() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

std::size_t memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

bool has([[maybe_unused]] ArmFeature feature) {
#ifdef __aarch64__
  return (feature == ArmFeature::bf16 ? getauxval(AT_HWCAP2) & HWCAP2_BF16
                                      : getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

bool ask_for_amx() {
#ifdef __x86_64__
  constexpr int kRequestPermission = 0x1023, kTileData = 18;
  return syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
#else
  return false;
#endif
}

void become_worker(const char* name) {
  pthread_setname_np(pthread_self(), name);
  if (const std::optional<cpu_set_t> mask = affinity()) sched_setaffinity(0, sizeof(*mask), &*mask);
}

void prefer_huge_pages(void* memory, std::size_t bytes) { madvise(memory, bytes, MADV_HUGEPAGE); }

bool can_read(const void* pointer) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(pointer), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

void start_in(posix_spawn_file_actions_t& actions, const char* folder) {
  posix_spawn_file_actions_addchdir_np(&actions, folder);
}

}  // namespace os
}  // namespace wavemm
