#include "cpu/scratch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <memory>

#include "core/per_thread.hpp"
#include "core/system.hpp"
#include "cpu/routines.hpp"

namespace wavemm::cpu {
namespace {

struct Scratch {
  std::unique_ptr<std::byte, decltype([](std::byte* bytes) { std::free(bytes); })> memory;
  std::size_t capacity = 0;
};

/// Within a huge page, a packed block spreads evenly over the cache and takes one entry of the TLB.
std::byte* allocate(std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  void* memory = std::aligned_alloc(bytes < kHugePage ? kCacheLineBytes : kHugePage, bytes);
  if (memory != nullptr && bytes >= kHugePage) os::prefer_huge_pages(memory, bytes);
  return static_cast<std::byte*>(memory);
}

}  // namespace

std::byte* thread_scratch(std::size_t bytes, Purpose purpose) noexcept {
  auto* all = per_thread<std::array<Scratch, 2>>();
  if (all == nullptr) return nullptr;
  Scratch* scratch = &(*all)[static_cast<int>(purpose)];
  if (bytes > scratch->capacity) {
    const std::size_t wanted = std::bit_ceil(std::max<std::size_t>(bytes, kCacheLineBytes));
    scratch->memory.reset();
    scratch->memory.reset(allocate(wanted));
    scratch->capacity = scratch->memory ? wanted : 0;
  }
  return scratch->memory.get();
}

}  // namespace wavemm::cpu
