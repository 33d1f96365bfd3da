/** @file
 * The little that the fragment API needs of a standard library, which run-time compilers lack.
 */
#pragma once

#include "wavemm/wave/attributes.hpp"

namespace wavemm::wave::detail {

using i64 = long long;
using u64 = unsigned long long;
using u32 = unsigned;
using u16 = unsigned short;

template <class X, class Y>
inline constexpr bool kSame = false;
template <class X>
inline constexpr bool kSame<X, X> = true;

template <class X, class... Ys>
inline constexpr bool kOneOf = (kSame<X, Ys> || ...);

template <bool kFirst, class X, class Y>
struct Choice {
  using type = X;
};
template <class X, class Y>
struct Choice<false, X, Y> {
  using type = Y;
};
template <bool kFirst, class X, class Y>
using Either = typename Choice<kFirst, X, Y>::type;

template <class T>
WAVEMM_HOST_DEVICE constexpr T smaller(T x, T y) {
  return y < x ? y : x;
}

WAVEMM_HOST_DEVICE constexpr int ceil_div(int value, int divisor) {
  return (value + divisor - 1) / divisor;
}

/// The largest power of two that divides `value`.
WAVEMM_HOST_DEVICE constexpr int lowest_bit(int value) { return value & -value; }

WAVEMM_HOST_DEVICE constexpr int count_bits(int mask) {
  int count = 0;
  for (; mask != 0; mask &= mask - 1) ++count;
  return count;
}

/// Puts the low bits of `value` in the places of those of kMask.
template <int kMask>
WAVEMM_HOST_DEVICE constexpr int deposit(int value) {
  if constexpr (kMask == 0) {
    return 0;
  } else {
    return value % 2 * lowest_bit(kMask) + deposit<(kMask & (kMask - 1))>(value / 2);
  }
}

template <int kBytes>
struct alignas(kBytes) Block {
  u32 words[kBytes / 4];
};

/// Bytes that move as one.
template <int kBytes>
using Raw = Either<kBytes == 1, unsigned char,
                   Either<kBytes == 2, u16, Either<kBytes == 4, u32, Block<kBytes>>>>;

template <int kBytes>
WAVEMM_HOST_DEVICE void copy_bytes(void* target, const void* source) {
#ifdef __CUDACC_RTC__
  memcpy(target, source, kBytes);
#else
  __builtin_memcpy(target, source, kBytes);
#endif
}

/// The T whose bits are at `source`.
template <class T>
WAVEMM_HOST_DEVICE T read(const void* source) {
  T value;
  copy_bytes<sizeof(T)>(&value, source);
  return value;
}

template <class T>
WAVEMM_HOST_DEVICE void write(void* target, const T& value) {
  copy_bytes<sizeof(T)>(target, &value);
}

/// One access to all of a Raw in memory, whatever type the memory has.
template <class Bytes>
struct Access {
#if defined(__CUDACC__) && !defined(__clang__)
  using type = Bytes;  // nvcc has no vectors, and no analysis of aliasing by type to mislead.
#else
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attributes from an alias.
  typedef Either<(sizeof(Bytes) > 4), u32, Bytes> type
      __attribute__((vector_size(sizeof(Bytes)), may_alias));
#endif
};

template <class Bytes>
WAVEMM_DEVICE Bytes load_aligned(const void* source) {
  const typename Access<Bytes>::type value =
      *static_cast<const typename Access<Bytes>::type*>(source);
  return read<Bytes>(&value);
}

template <class Bytes>
WAVEMM_DEVICE void store_aligned(void* target, const Bytes& bytes) {
  typename Access<Bytes>::type value;
  write(&value, bytes);
  *static_cast<typename Access<Bytes>::type*>(target) = value;
}

template <class To, class From>
WAVEMM_HOST_DEVICE To bit_cast(const From& value) {
  static_assert(sizeof(To) == sizeof(From));
  return read<To>(&value);
}

}  // namespace wavemm::wave::detail
