// Element types, by the names that the host gives them.
#pragma once

#include "kernels/common.hpp"
#include "wavemm/wave/types.hpp"

namespace wavemm::kernels {

using f32 = float;
using f64 = double;
using i32 = int;
using wave::bf16, wave::e4m3, wave::e5m2, wave::f16, wave::i4, wave::i8, wave::tf32, wave::u8;

template <class Part>
struct Complex {
  Part real, imag;
};
using c32 = Complex<f32>;
using c64 = Complex<f64>;

using wave::convert, wave::storage_t;
using wave::detail::bit_cast, wave::detail::Either, wave::detail::kOneOf, wave::detail::kSame;
using wave::detail::load_aligned, wave::detail::Raw, wave::detail::store_aligned;

template <class T>
inline constexpr bool kIsComplex = kOneOf<T, c32, c64>;

/// A complex number's parts. Any other type is its own.
template <class T>
using part_t = Either<kSame<T, c32>, f32, Either<kSame<T, c64>, f64, T>>;

template <class T>
using sum_t = Either<kIsComplex<T>, T, wave::sum_t<part_t<T>>>;

/// Adds sums. Integers wrap, as in the matrix units.
template <class Sum>
WAVEMM_DEVICE Sum plus(Sum x, Sum y) {
  using Wrapping = Either<kSame<Sum, i32>, u32, Sum>;
  return static_cast<Sum>(static_cast<Wrapping>(x) + static_cast<Wrapping>(y));
}

template <class Part>
WAVEMM_DEVICE Complex<Part> plus(Complex<Part> x, Complex<Part> y) {
  return {x.real + y.real, x.imag + y.imag};
}

template <class Sum>
WAVEMM_DEVICE Sum plus_product(Sum sum, Sum x, Sum y) {
  return plus(sum, x * y);
}
template <class Part>
WAVEMM_DEVICE Complex<Part> plus_product(Complex<Part> sum, Complex<Part> x, Complex<Part> y) {
  return {sum.real + x.real * y.real - x.imag * y.imag,
          sum.imag + x.real * y.imag + x.imag * y.real};
}

/// Rounds to nearest, ties to even. The 8-bit types saturate.
template <class Element, class Value>
WAVEMM_DEVICE Element narrowed(Value value) {
  if constexpr (kOneOf<Element, i8, u8>) {
    constexpr f32 kLeast = kSame<Element, i8> ? -128 : 0, kMost = kLeast + 255;
    constexpr f32 kUnitInLastPlace = 0x1.8p23F;
    const f32 inside = value >= kLeast ? smaller(value, kMost) : value < kLeast ? kLeast : 0;
    return static_cast<Element>(bit_cast<u32>(inside + kUnitInLastPlace));
  } else {
    return convert<Element>(value);
  }
}

/// Two neighbours in a row.
template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T first, second;
};

/// The bits of a pair of 8- or 16-bit elements, as narrowed() would give them.
template <class T>
WAVEMM_DEVICE u32 narrow_pair(f32 first, f32 second) {
  Raw<2 * sizeof(T)> bits;
#ifdef __CUDA_ARCH__
#define WAVEMM_NARROW(Type, opcode, kind) \
  if constexpr (kSame<T, Type>) asm(opcode " %0, %1, %2;" : kind(bits) : "f"(second), "f"(first))
  WAVEMM_NARROW(f16, "cvt.rn.f16x2.f32", "=r");
  WAVEMM_NARROW(bf16, "cvt.rn.bf16x2.f32", "=r");
  WAVEMM_NARROW(e4m3, "cvt.rn.satfinite.e4m3x2.f32", "=h");
  WAVEMM_NARROW(e5m2, "cvt.rn.satfinite.e5m2x2.f32", "=h");
#undef WAVEMM_NARROW
  if constexpr (!kOneOf<T, i8, u8>) return bits;
#endif
  bits = bit_cast<decltype(bits)>(Pair<T>{narrowed<T>(first), narrowed<T>(second)});
  return bits;
}

/// Neighbours in a row, which move up to 16 bytes at a time from and to addresses aligned for that.
template <class T, int kCount>
struct Run {
  static constexpr int kPieceBytes = smaller<int>(16, kCount * sizeof(T));
  static constexpr int kPerPiece = kPieceBytes / sizeof(T);
  static_assert(kCount % kPerPiece == 0);

  T elements[kCount];

  WAVEMM_DEVICE void load_piece(int first, const T* source) {
    wave::detail::write(elements + first, load_aligned<Raw<kPieceBytes>>(source));
  }
  WAVEMM_DEVICE void load(const T* source) {
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; i += kPerPiece) load_piece(i, source + i);
  }
  WAVEMM_DEVICE void store(T* target) const {
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; i += kPerPiece) {
      const auto piece = wave::detail::read<Raw<kPieceBytes>>(elements + i);
#ifdef __CUDA_ARCH__
      // NVIDIA's compiler splits some plain stores of 16 bytes into four.
      if constexpr (kPieceBytes == 16) {
        asm volatile("st.v4.b32 [%0], {%1,%2,%3,%4};" ::"l"(target + i), "r"(piece.words[0]),
                     "r"(piece.words[1]), "r"(piece.words[2]), "r"(piece.words[3])
                     : "memory");
        continue;
      }
#endif
      store_aligned(target + i, piece);
    }
  }
};

}  // namespace wavemm::kernels
