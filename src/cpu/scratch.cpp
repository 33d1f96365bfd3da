#include "cpu/scratch.hpp"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "cpu/routines.hpp"

namespace wavemm::cpu {
namespace {

// A key frees the memory, not a thread_local's destructor, which would run before the exit handlers
// and static destructors that may still multiply.
constinit thread_local std::byte* memory = nullptr;
constinit thread_local std::size_t capacity = 0;
pthread_key_t key;
bool have_key = false;

void release(void* /*value*/) {
  std::free(memory);
  memory = nullptr;
  capacity = 0;
}

}  // namespace

std::byte* thread_scratch(std::size_t bytes) noexcept {
  if (bytes <= capacity) return memory;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { have_key = pthread_key_create(&key, release) == 0; });
  if (!have_key || pthread_setspecific(key, &key) != 0) return nullptr;

  release(nullptr);
  const std::size_t wanted = std::bit_ceil(std::max<std::size_t>(bytes, kCacheLineBytes));
  memory = static_cast<std::byte*>(std::aligned_alloc(kCacheLineBytes, wanted));
  if (memory != nullptr) capacity = wanted;
  return memory;
}

}  // namespace wavemm::cpu
