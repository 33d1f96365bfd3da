/** @file
 * Shows the simulator every access that this translation unit makes.
 *
 * The flags make the compiler call a sanitizer before each access: GCC's for threads, and Clang's
 * for addresses, since each one's other sanitizer leaves some out. Two checks of undefined
 * behaviour forestall the host's own signals. The assembler then renames those calls, so no
 * sanitizer's runtime is linked, and one that the host has is not disturbed.
 */
#pragma once

#include "wavemm/sim/calls.hpp"

#ifdef __clang_analyzer__
#define WAVEMM_SIM_INSTRUMENTED 1
#elif defined(__clang__)
#define WAVEMM_SIM_INSTRUMENTED __has_feature(address_sanitizer)
#elif defined(__SANITIZE_THREAD__)
#define WAVEMM_SIM_INSTRUMENTED 1
#else
#define WAVEMM_SIM_INSTRUMENTED 0
#endif

#if !WAVEMM_SIM_INSTRUMENTED || !defined(WAVEMM_SIM_FLAGS)
#error "The simulator's checks need @include/wavemm/sim/gcc.flags or clang.flags: see docs/sim.md"
#endif

asm(R"(
  .set memcpy, wavemm_sim_memmove
  .set memmove, wavemm_sim_memmove
  .set memset, wavemm_sim_memset
  .set __assert_fail, wavemm_sim_assert_fail
  .set __ubsan_handle_type_mismatch_v1, wavemm_sim_misaligned
  .set __ubsan_handle_alignment_assumption, wavemm_sim_ignore
  .set __ubsan_handle_divrem_overflow, wavemm_sim_bad_division
)");

#ifdef __clang__

#define WAVEMM_SIM_UNCHECKED __attribute__((noinline, no_sanitize("kernel-address")))

asm(R"(
  .irp bytes, 1, 2, 4, 8, 16, N
    .set __asan_load\bytes\()_noabort, wavemm_sim_read\bytes
    .set __asan_store\bytes\()_noabort, wavemm_sim_write\bytes
  .endr
  .set __asan_handle_no_return, wavemm_sim_ignore
)");

#else

#define WAVEMM_SIM_UNCHECKED __attribute__((noinline, no_sanitize("thread")))

asm(R"(
  .irp bytes, 1, 2, 4, 8, 16
    .set __tsan_read\bytes, wavemm_sim_read\bytes
    .set __tsan_write\bytes, wavemm_sim_write\bytes
  .endr
  .set __tsan_read_range, wavemm_sim_readN
  .set __tsan_write_range, wavemm_sim_writeN
  .set __tsan_init, wavemm_sim_ignore
  .set __tsan_vptr_update, wavemm_sim_ignore
  .set __tsan_atomic_signal_fence, wavemm_sim_ignore
  .set __tsan_atomic_thread_fence, wavemm_sim_atomic_fence
  .irp bits, 8, 16, 32, 64
    .irp verb, load, store, exchange, fetch_add, fetch_sub, fetch_and, fetch_or, fetch_xor
      .set __tsan_atomic\bits\()_\verb, wavemm_sim_atomic\bits\()_\verb
    .endr
    .set __tsan_atomic\bits\()_compare_exchange_weak, wavemm_sim_atomic\bits\()_compare_exchange
    .set __tsan_atomic\bits\()_compare_exchange_strong, wavemm_sim_atomic\bits\()_compare_exchange
  .endr
)");

namespace wavemm::sim::detail {

template <Size kBytes>
struct __attribute__((may_alias)) Bytes {
  char bytes[kBytes];
};

/// GCC expands its builtins for short lengths after it has placed the checks, but checks an
/// assignment. That also leaves a copy between variables in registers.
template <Size kBytes = 1>
__attribute__((always_inline)) inline void* copy(void* to, const void* from, Size bytes) {
  if constexpr (kBytes <= 64) {
    if (!__builtin_constant_p(bytes) || bytes != kBytes) return copy<2 * kBytes>(to, from, bytes);
    if constexpr (kBytes <= 8) return __builtin_memcpy(to, from, kBytes);
    *static_cast<Bytes<kBytes>*>(to) = *static_cast<const Bytes<kBytes>*>(from);
    return to;
  } else {
    return wavemm_sim_memmove(to, from, bytes);
  }
}

}  // namespace wavemm::sim::detail

#define __builtin_memcpy(...) ::wavemm::sim::detail::copy(__VA_ARGS__)
#define __builtin_memmove(...) ::wavemm::sim::detail::wavemm_sim_memmove(__VA_ARGS__)
#define __builtin_memset(...) ::wavemm::sim::detail::wavemm_sim_memset(__VA_ARGS__)

#endif

// NOLINTNEXTLINE(bugprone-reserved-identifier)
#define __builtin_trap() ::wavemm::sim::detail::wavemm_sim_trap()
