#include "cpu/scratch.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>

#include "core/per_thread.hpp"
#include "cpu/routines.hpp"

namespace wavemm::cpu {
namespace {

struct Scratch {
  std::unique_ptr<std::byte, decltype([](std::byte* bytes) { std::free(bytes); })> memory;
  std::size_t capacity = 0;
};

}  // namespace

std::byte* thread_scratch(std::size_t bytes) noexcept {
  auto* scratch = per_thread<Scratch>();
  if (scratch == nullptr) return nullptr;
  if (bytes > scratch->capacity) {
    const std::size_t wanted = std::bit_ceil(std::max<std::size_t>(bytes, kCacheLineBytes));
    scratch->memory.reset();
    scratch->memory.reset(static_cast<std::byte*>(std::aligned_alloc(kCacheLineBytes, wanted)));
    scratch->capacity = scratch->memory ? wanted : 0;
  }
  return scratch->memory.get();
}

}  // namespace wavemm::cpu
