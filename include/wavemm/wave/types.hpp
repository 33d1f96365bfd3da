/** @file
 * The types of a fragment's elements.
 */
#pragma once

#include "wavemm/wave/small_float.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): the vendors' names.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct __hip_bfloat16;
struct __hip_fp8_e4m3;
struct __hip_fp8_e5m2;
struct __hip_fp8_e4m3_fnuz;
struct __hip_fp8_e5m2_fnuz;
struct hip_bfloat16;
// NOLINTEND(bugprone-reserved-identifier)

namespace wavemm {
struct f16;
struct bf16;
}  // namespace wavemm

namespace wavemm::wave {

using i8 = signed char;
using u8 = unsigned char;

/// 4-bit integers. Memory holds two in a u8, the first in the low half.
struct i4;
struct u4;

/// Floats of which the matrix unit may use only 10 bits of the mantissa. AMD calls this xf32.
struct tf32;

/// Which of wavemm's own types has the bits of T. Specialise it for a type of yours.
template <class T>
struct format_of {
  using type = T;
};

// NOLINTBEGIN(bugprone-macro-parentheses): types.
#define WAVEMM_FORMAT(Theirs, Ours) \
  template <>                       \
  struct format_of<Theirs> {        \
    using type = Ours;              \
  };
// NOLINTEND(bugprone-macro-parentheses)
WAVEMM_FORMAT(::wavemm::f16, f16)
WAVEMM_FORMAT(::wavemm::bf16, bf16)
WAVEMM_FORMAT(::__half, f16)
WAVEMM_FORMAT(::__nv_bfloat16, bf16)
WAVEMM_FORMAT(::__nv_fp8_e4m3, e4m3)
WAVEMM_FORMAT(::__nv_fp8_e5m2, e5m2)
WAVEMM_FORMAT(::__hip_bfloat16, bf16)
WAVEMM_FORMAT(::__hip_fp8_e4m3, e4m3)
WAVEMM_FORMAT(::__hip_fp8_e5m2, e5m2)
WAVEMM_FORMAT(::__hip_fp8_e4m3_fnuz, e4m3_fnuz)
WAVEMM_FORMAT(::__hip_fp8_e5m2_fnuz, e5m2_fnuz)
WAVEMM_FORMAT(::hip_bfloat16, bf16)
// GCC 12 defines the macro on any CPU, but has the type in C++ only on x86.
#if defined(__HIP__) || \
    (defined(__FLT16_MAX__) && !defined(__CUDACC__) && (__GNUC__ != 12 || defined(__SSE2__)))
WAVEMM_FORMAT(_Float16, f16)
#endif
#if defined(__HIP__) && __clang_major__ >= 17
WAVEMM_FORMAT(__bf16, bf16)
#endif
#undef WAVEMM_FORMAT

namespace detail {

template <class T>
using Format = typename format_of<T>::type;

template <class T>
inline constexpr bool kIsNibble = kOneOf<T, i4, u4>;
template <class T>
inline constexpr bool kIsByte = kOneOf<T, i8, u8>;
template <class T>
inline constexpr bool kIsSigned = kOneOf<T, i4, i8>;
template <class T>
inline constexpr bool kIsHalf = kOneOf<Format<T>, f16, bf16>;
template <class T>
inline constexpr bool kIsOcp = kOneOf<Format<T>, e4m3, e5m2>;
template <class T>
inline constexpr bool kIsFnuz = kOneOf<Format<T>, e4m3_fnuz, e5m2_fnuz>;
template <class T>
inline constexpr bool kIsSmallFloat = kIsHalf<T> || kIsOcp<T> || kIsFnuz<T>;

/// Whether A and B may be multiplied: they are one type, or two of a kind.
template <class A, class B>
inline constexpr bool kMix =
    kSame<Format<A>, Format<B>> || (kIsNibble<A> && kIsNibble<B>) || (kIsByte<A> && kIsByte<B>) ||
    (kIsOcp<A> && kIsOcp<B>) || (kIsFnuz<A> && kIsFnuz<B>);

// A class, since nvcc cannot mangle these conditions in a kernel's signature.
template <class T>
struct Relatives {
  using Storage = Either<kIsNibble<T>, u8, Either<kSame<T, tf32>, float, T>>;
  using Value = Either<kIsNibble<T>, int, Storage>;
  using Sum = Either<kIsNibble<T> || kIsByte<T> || kSame<T, int>, int,
                     Either<kSame<T, double>, double, float>>;
};

}  // namespace detail

/// What memory holds for elements of type T.
template <class T>
using storage_t = typename detail::Relatives<T>::Storage;

/// One element of type T.
template <class T>
using value_t = typename detail::Relatives<T>::Value;

/// The usual type of an accumulator for products of T.
template <class T>
using sum_t = typename detail::Relatives<T>::Sum;

/// A static_cast that also joins any two small floating-point types, a vendor's among them.
template <class To, class From>
WAVEMM_HOST_DEVICE To convert(const From& value) {
  using namespace detail;
  if constexpr (kSame<Format<To>, Format<From>>) {
    return bit_cast<To>(value);
  } else if constexpr (kIsSmallFloat<From>) {
    return convert<To>(static_cast<float>(bit_cast<Format<From>>(value)));
  } else if constexpr (kIsSmallFloat<To>) {
    return bit_cast<To>(Format<To>(static_cast<float>(value)));
  } else {
    return static_cast<To>(value);
  }
}

/// Rounds to the nearest tf32 number. Without this, the matrix units drop the last 13 bits.
WAVEMM_HOST_DEVICE float round_to_tf32(float value) {
  const auto bits = detail::bit_cast<detail::u32>(value);
  const bool finite = (bits & 0x7f800000) != 0x7f800000;
  return finite ? detail::bit_cast<float>((bits + 0x1000) & ~0x1fffU) : value;
}

namespace detail {

template <class T>
inline constexpr int kBits = kIsNibble<T> ? 4 : 8 * static_cast<int>(sizeof(storage_t<T>));

/// Where element `index` starts. That of a 4-bit element is even.
template <class T, class Storage>
WAVEMM_HOST_DEVICE Storage* address_of(Storage* elements, i64 index) {
  return elements + (kIsNibble<T> ? index >> 1 : index);
}

template <class T>
WAVEMM_HOST_DEVICE value_t<T> get(const storage_t<T>* elements, i64 index) {
  if constexpr (kIsNibble<T>) {
    const int nibble = *address_of<T>(elements, index) >> (index & 1) * 4 & 15;
    return kIsSigned<T> ? (nibble ^ 8) - 8 : nibble;
  } else {
    return elements[index];
  }
}

template <class T>
WAVEMM_HOST_DEVICE void set(storage_t<T>* elements, i64 index, const value_t<T>& value) {
  if constexpr (kIsNibble<T>) {
    u8& pair = *address_of<T>(elements, index);
    pair = static_cast<u8>((index & 1) == 0 ? (pair & 0xf0) | (value & 15)
                                            : (pair & 15) | (value & 15) << 4);
  } else {
    elements[index] = value;
  }
}

template <class T>
WAVEMM_HOST_DEVICE value_t<T> zero() {
  return bit_cast<value_t<T>>(Raw<sizeof(value_t<T>)>{});
}

}  // namespace detail
}  // namespace wavemm::wave
