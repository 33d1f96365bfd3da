// What instrumentation.hpp makes the compiler call. Host code beside a kernel calls these too.
#include <atomic>
#include <cstring>

#include "sim/access.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): <cassert> hides it in a release build.
extern "C" [[noreturn]] void __assert_fail(const char*, const char*, unsigned,
                                           const char*) noexcept;

namespace wavemm::sim {
namespace {

template <Access kAccess>
void check(const void* pointer, Size bytes, const void* code) {
  if (!running.owns(pointer)) check_range<kAccess>(pointer, bytes, code);
}

/// Atomics do not race, so only their bounds are checked.
template <class T>
std::atomic_ref<T> atomic(T* pointer, Access access) {
  if (!running.owns(pointer)) locate(pointer, sizeof(T), sizeof(T), access);
  return std::atomic_ref<T>(*pointer);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, misc-use-internal-linkage)

#define WAVEMM_SIM_ACCESS(access, bytes)                                        \
  WAVEMM_SIM_API void wavemm_sim_##access##bytes(const void* pointer) {         \
    if (running.owns(pointer)) return;                                          \
    check_aligned<bytes, Access::access>(pointer, __builtin_return_address(0)); \
  }

#define WAVEMM_SIM_ACCESSES(access)                                             \
  WAVEMM_SIM_ACCESS(access, 1)                                                  \
  WAVEMM_SIM_ACCESS(access, 2)                                                  \
  WAVEMM_SIM_ACCESS(access, 4)                                                  \
  WAVEMM_SIM_ACCESS(access, 8)                                                  \
  WAVEMM_SIM_ACCESS(access, 16)                                                 \
  WAVEMM_SIM_API void wavemm_sim_##access##N(const void* pointer, Size bytes) { \
    check<Access::access>(pointer, bytes, __builtin_return_address(0));         \
  }

WAVEMM_SIM_ACCESSES(read)
WAVEMM_SIM_ACCESSES(write)

#define WAVEMM_SIM_UPDATE(bits, T, verb)                                      \
  WAVEMM_SIM_API auto wavemm_sim_atomic##bits##_##verb(T* pointer, T value) { \
    return atomic(pointer, Access::write).verb(value);                        \
  }

#define WAVEMM_SIM_ATOMICS(bits, T)                                                       \
  WAVEMM_SIM_UPDATE(bits, T, store)                                                       \
  WAVEMM_SIM_UPDATE(bits, T, exchange)                                                    \
  WAVEMM_SIM_UPDATE(bits, T, fetch_add)                                                   \
  WAVEMM_SIM_UPDATE(bits, T, fetch_sub)                                                   \
  WAVEMM_SIM_UPDATE(bits, T, fetch_and)                                                   \
  WAVEMM_SIM_UPDATE(bits, T, fetch_or)                                                    \
  WAVEMM_SIM_UPDATE(bits, T, fetch_xor)                                                   \
  WAVEMM_SIM_API T wavemm_sim_atomic##bits##_load(T* pointer) {                           \
    return atomic(pointer, Access::read).load();                                          \
  }                                                                                       \
  WAVEMM_SIM_API bool wavemm_sim_atomic##bits##_compare_exchange(T* pointer, T* expected, \
                                                                 T value) {               \
    return atomic(pointer, Access::write).compare_exchange_strong(*expected, value);      \
  }

WAVEMM_SIM_ATOMICS(8, std::uint8_t)
WAVEMM_SIM_ATOMICS(16, std::uint16_t)
WAVEMM_SIM_ATOMICS(32, std::uint32_t)
WAVEMM_SIM_ATOMICS(64, std::uint64_t)

WAVEMM_SIM_API void wavemm_sim_atomic_fence() {
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

WAVEMM_SIM_API void wavemm_sim_ignore() {}

WAVEMM_SIM_API void wavemm_sim_assert_fail(const char* condition, const char* file, unsigned line,
                                           const char* function) {
  if (running.block == nullptr) __assert_fail(condition, file, line, function);
  fail(FaultKind::trap, "fails the assertion '{}' at {}:{}", condition, file, line);
}

// NOLINTEND(bugprone-macro-parentheses, misc-use-internal-linkage)

void detail::wavemm_sim_trap() noexcept {
  if (running.block == nullptr) __builtin_trap();
  fail(FaultKind::trap, "traps");
}

void* detail::wavemm_sim_memmove(void* to, const void* from, Size bytes) noexcept {
  check<Access::read>(from, bytes, __builtin_return_address(0));
  check<Access::write>(to, bytes, __builtin_return_address(0));
  return std::memmove(to, from, bytes);
}

void* detail::wavemm_sim_memset(void* to, int value, Size bytes) noexcept {
  check<Access::write>(to, bytes, __builtin_return_address(0));
  return std::memset(to, value, bytes);
}

}  // namespace wavemm::sim
