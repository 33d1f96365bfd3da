#include "sim/allocations.hpp"

#include <cstddef>
#include <cstdlib>
#include <limits>

#include "sim/process_lock.hpp"

namespace wavemm::sim {
namespace {

constexpr Size kAlignment = 256;
/// Before each allocation, so that an overrun of one does not land in the next.
constexpr Size kMargin = 4096;

// Never destroyed, since a static Buffer may outlive it.
std::vector<Region>& allocations = *new std::vector<Region>;

}  // namespace

std::vector<Region> allocated_regions() {
  const std::scoped_lock lock(process_lock);
  return allocations;
}

void* wavemm_sim_allocate(Size bytes) noexcept {
  void* block = nullptr;
  if (bytes > std::numeric_limits<std::ptrdiff_t>::max() - kMargin ||
      posix_memalign(&block, kAlignment, kMargin + bytes) != 0) {
    return nullptr;
  }
  std::byte* memory = static_cast<std::byte*>(block) + kMargin;
  try {
    const std::scoped_lock lock(process_lock);
    allocations.push_back({memory, bytes, true, nullptr});
    return memory;
  } catch (const std::bad_alloc&) {
    std::free(block);
    return nullptr;
  }
}

void wavemm_sim_free(void* memory) noexcept {
  const std::scoped_lock lock(process_lock);
  if (std::erase_if(allocations, [&](const Region& region) { return region.begin == memory; }) >
      0) {
    std::free(static_cast<std::byte*>(memory) - kMargin);
  }
}

}  // namespace wavemm::sim
