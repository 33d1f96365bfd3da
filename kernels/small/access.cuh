// Single accesses to memory. Left to itself, NVIDIA's compiler would put a branch around each that
// has a condition, and work out its address anew inside.
#pragma once

#include "kernels/numbers.cuh"
#include "kernels/stream_order.cuh"
#include "kernels/tiled/direct_copy.cuh"

namespace wavemm::kernels::small {

/// Holds kBytes in whole registers, so that nothing waits for a load in order to pack it.
template <int kBytes>
using Piece = Raw<(kBytes < 4 ? 4 : kBytes)>;

#if WAVEMM_SM && !WAVEMM_SIMULATED

using SharedAddress = u32;

/// The same value, which the compiler must now keep rather than work out again.
template <class T>
WAVEMM_DEVICE T settled(T value) {
  if constexpr (sizeof(T) == 8) asm volatile("" : "+l"(value));
  if constexpr (sizeof(T) == 4) asm volatile("" : "+r"(value));
  return value;
}

WAVEMM_DEVICE SharedAddress shared_address(void* pointer) {
  return settled(static_cast<u32>(__cvta_generic_to_shared(pointer)));
}

#define WAVEMM_IF(condition, instruction) \
  "{ .reg .pred p; setp.ne.u32 p, " condition ", 0; @p " instruction "; }"

/// A direct copy of 4, 8 or 16 bytes. See tiled::DirectCopy for how to await it.
template <int kBytes>
WAVEMM_DEVICE void start_copy_if(bool wanted, SharedAddress target, const char* source) {
  if constexpr (kBytes == 16) {
    asm volatile(
        WAVEMM_IF("%0", "cp.async.cg.shared.global.L2::128B [%1], [%2], 16")::"r"(u32{wanted}),
        "r"(target), "l"(source)
        : "memory");
  } else {
    asm volatile(
        WAVEMM_IF("%0", "cp.async.ca.shared.global.L2::128B [%1], [%2], %3")::"r"(u32{wanted}),
        "r"(target), "l"(source), "n"(kBytes)
        : "memory");
  }
}

/// From global memory.
template <int kBytes>
WAVEMM_DEVICE Piece<kBytes> load(const char* source) {
  if constexpr (kBytes == 16) {
    u64 first = 0, second = 0;
    asm volatile("ld.global.v2.u64 {%0,%1}, [%2];"
                 : "=l"(first), "=l"(second)
                 : "l"(source)
                 : "memory");
    return bit_cast<Piece<kBytes> >(Pair<u64>{first, second});
  } else if constexpr (kBytes == 8) {
    u64 piece = 0;
    asm volatile("ld.global.u64 %0, [%1];" : "=l"(piece) : "l"(source) : "memory");
    return bit_cast<Piece<kBytes> >(piece);
  } else {
    u32 piece = 0;
    asm volatile("ld.global.u%2 %0, [%1];" : "=r"(piece) : "l"(source), "n"(8 * kBytes) : "memory");
    return piece;
  }
}

template <int kBytes>
WAVEMM_DEVICE void store_if(bool wanted, SharedAddress target, Piece<kBytes> piece) {
  if constexpr (kBytes == 16) {
    const auto [first, second] = bit_cast<Pair<u64> >(piece);
    asm volatile(WAVEMM_IF("%0", "st.shared.v2.u64 [%1], {%2,%3}")::"r"(u32{wanted}), "r"(target),
                 "l"(first), "l"(second)
                 : "memory");
  } else if constexpr (kBytes == 8) {
    asm volatile(WAVEMM_IF("%0", "st.shared.u64 [%1], %2")::"r"(u32{wanted}), "r"(target),
                 "l"(bit_cast<u64>(piece))
                 : "memory");
  } else {
    asm volatile(WAVEMM_IF("%0", "st.shared.u%3 [%1], %2")::"r"(u32{wanted}), "r"(target),
                 "r"(piece), "n"(8 * kBytes)
                 : "memory");
  }
}

#undef WAVEMM_IF

#else

using SharedAddress = char*;

template <class T>
WAVEMM_DEVICE T settled(T value) {
  return value;
}

WAVEMM_DEVICE SharedAddress shared_address(void* pointer) { return static_cast<char*>(pointer); }

template <int kBytes>
WAVEMM_DEVICE Piece<kBytes> load(const char* source) {
  return load_aligned<Raw<kBytes> >(source);
}

template <int kBytes>
WAVEMM_DEVICE void store_if(bool wanted, SharedAddress target, Piece<kBytes> piece) {
  if (wanted) store_aligned(target, static_cast<Raw<kBytes> >(piece));
}

/// Only for the simulator, whose direct copies have 16 bytes.
template <int kBytes>
WAVEMM_DEVICE void start_copy_if(bool wanted, SharedAddress target, const char* source) {
  if constexpr (kBytes == 16) {
    tiled::DirectCopy::start_if(wanted, {target, 0}, source, true);
  } else if (wanted) {
    store_if<kBytes>(true, target, load<kBytes>(source));
  }
}

#endif

template <class T>
WAVEMM_DEVICE T load_element(const char* source) {
  return bit_cast<T>(static_cast<Raw<sizeof(T)> >(load<sizeof(T)>(source)));
}

}  // namespace wavemm::kernels::small
