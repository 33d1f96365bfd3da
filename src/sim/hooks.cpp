// What instrumentation.hpp makes the compiler call. Host code beside a kernel calls these too.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "sim/access.hpp"
#include "sim/vectorised.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): <cassert> hides it in a release build.
extern "C" [[noreturn]] void __assert_fail(const char*, const char*, unsigned,
                                           const char*) noexcept;

namespace wavemm::sim {
namespace {

// What the compilers pass to their checks of undefined behaviour.
struct SourcePlace {
  const char* file;
  unsigned line, column;
};

struct TypeCheck {
  SourcePlace place;
  const void* type;
  unsigned char log_alignment;
};

/// An access of any size, taken as the fewest aligned pieces.
void check_range(const void* pointer, Size bytes, Access access, const void* code) {
  const Area& area = locate(pointer, bytes, 1, access);
  if (!area.shared) return;
  for (Size offset = offset_in(area, pointer), end = offset + bytes; offset < end;) {
    const Size piece =
        std::min(std::bit_floor(end - offset), Size{1} << std::countr_zero(offset | 16));
    with_constant<16, 8, 4, 2, 1>(
        piece, [&](auto size) { check_shared<size>(area, offset, access, code); });
    offset += piece;
  }
}

template <int kBytes, Access kAccess>
void check_whole(const void* pointer, const void* code) {
  // The alignment of its type has been checked already, and may be less than its size.
  if (reinterpret_cast<std::uintptr_t>(pointer) % kBytes != 0)
    return call_vectorised<check_range>(pointer, kBytes, kAccess, code);
  const Area& area = locate(pointer, kBytes, 1, kAccess);
  if (area.shared) check_shared<kBytes>(area, offset_in(area, pointer), kAccess, code);
}

void check(const void* pointer, Size bytes, Access access, const void* code) {
  if (!running.owns(pointer) && bytes != 0)
    call_vectorised<check_range>(pointer, bytes, access, code);
}

/// Atomics do not race, so only their bounds are checked.
template <class T>
std::atomic_ref<T> atomic(T* pointer, Access access) {
  if (!running.owns(pointer)) locate(pointer, sizeof(T), sizeof(T), access);
  return std::atomic_ref<T>(*pointer);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, misc-use-internal-linkage)

// Most accesses are to the stack, and end at the first test.
#define WAVEMM_SIM_ACCESS(access, bytes)                                                       \
  WAVEMM_SIM_API void wavemm_sim_##access##bytes(const void* pointer) {                        \
    if (running.owns(pointer)) return;                                                         \
    call_vectorised<check_whole<bytes, Access::access>>(pointer, __builtin_return_address(0)); \
  }

#define WAVEMM_SIM_ACCESSES(access)                                             \
  WAVEMM_SIM_ACCESS(access, 1)                                                  \
  WAVEMM_SIM_ACCESS(access, 2)                                                  \
  WAVEMM_SIM_ACCESS(access, 4)                                                  \
  WAVEMM_SIM_ACCESS(access, 8)                                                  \
  WAVEMM_SIM_ACCESS(access, 16)                                                 \
  WAVEMM_SIM_API void wavemm_sim_##access##N(const void* pointer, Size bytes) { \
    check(pointer, bytes, Access::access, __builtin_return_address(0));         \
  }

WAVEMM_SIM_ACCESSES(read)
WAVEMM_SIM_ACCESSES(write)

#define WAVEMM_SIM_UPDATE(bits, T, verb)                                   \
  WAVEMM_SIM_API T wavemm_sim_atomic##bits##_##verb(T* pointer, T value) { \
    return atomic(pointer, Access::write).verb(value);                     \
  }

#define WAVEMM_SIM_ATOMICS(bits, T)                                                       \
  WAVEMM_SIM_API void wavemm_sim_atomic##bits##_store(T* pointer, T value) {              \
    atomic(pointer, Access::write).store(value);                                          \
  }                                                                                       \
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

/// No GPU asks for more than 16 bytes of alignment, whatever the type says.
WAVEMM_SIM_API void wavemm_sim_misaligned(const TypeCheck* check, std::uintptr_t address) {
  const Size alignment = std::min(1 << check->log_alignment, 16);
  if (running.block == nullptr || address % alignment == 0) return;
  const SourcePlace& place = check->place;
  if (running.owns(reinterpret_cast<const void*>(address))) {
    fail(FaultKind::misaligned, "uses a local variable that is not aligned to {}, at {}:{}",
         alignment, place.file, place.line);
  }
  const Area& area = running.block->memory.find(address, 1, Access::read);
  fail(FaultKind::misaligned, "uses offset {} of {}, which is not aligned to {}, at {}:{}",
       address - area.begin, area.name, alignment, place.file, place.line);
}

WAVEMM_SIM_API void wavemm_sim_bad_division(const SourcePlace* place) {
  if (running.block == nullptr) return;
  fail(FaultKind::trap, "divides by zero at {}:{}", place->file, place->line);
}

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
  check(from, bytes, Access::read, __builtin_return_address(0));
  check(to, bytes, Access::write, __builtin_return_address(0));
  return std::memmove(to, from, bytes);
}

void* detail::wavemm_sim_memset(void* to, int value, Size bytes) noexcept {
  check(to, bytes, Access::write, __builtin_return_address(0));
  return std::memset(to, value, bytes);
}

}  // namespace wavemm::sim
