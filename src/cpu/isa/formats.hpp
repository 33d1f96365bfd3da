// How each type lies in memory, for the packing routine and the epilogue. A format gives:
//   Sum, kParts                           an element is kParts lanes of Sum
//   bits                                  the size of an element in memory
//   gather(data, offset, count, stride)   at most `count` elements, the first `offset` from `data`
//   scatter(data, offset, v, count, stride)
// Types that differ little are one format with members, so that their routines are compiled once.
#pragma once

#include "cpu/fp8.hpp"
#include "cpu/isa/simd.hpp"

namespace wavemm::cpu {

/// The types that the micro-kernel can also read in place.
template <class Isa, class Element>
struct Plain {
  using Lanes = Simd<Isa, Element>;
  using Sum = Lanes::Sum;
  static constexpr int kParts = 1;
  static constexpr int bits = 8 * sizeof(Element);

  WAVEMM_INLINE static Lanes::Vec gather(const void* data, Index offset, Index count,
                                         Index stride) {
    return Lanes::gather(static_cast<const Lanes::Stored*>(data) + offset, count, stride);
  }
  WAVEMM_INLINE static void scatter(void* data, Index offset, Lanes::Vec v, Index count,
                                    Index stride) {
    Lanes::scatter(static_cast<Lanes::Stored*>(data) + offset, v, count, stride);
  }
};

template <class Isa, class Real>
struct Complex {
  using Lanes = Simd<Isa, Real>;
  using Sum = Real;
  using Vec = Lanes::Vec;
  static constexpr int kParts = 2;
  static constexpr int bits = 16 * sizeof(Real);

  [[gnu::noinline]] static Vec gather(const void* data, Index offset, Index count, Index stride) {
    const Real* from = static_cast<const Real*>(data) + 2 * offset;
    if (stride == 1) return Lanes::gather(from, 2 * count);
    Real parts[Lanes::kLanes] = {};
    for (Index i = 0; i < Lanes::min(count, Lanes::kLanes / 2); ++i) {
      __builtin_memcpy(parts + 2 * i, from + 2 * i * stride, 2 * sizeof(Real));
    }
    return Lanes::load(parts);
  }

  static void scatter(void* data, Index offset, Vec v, Index count, Index stride) {
    Real* to = static_cast<Real*>(data) + 2 * offset;
    if (stride == 1) return Lanes::scatter(to, v, 2 * count);
    Real parts[Lanes::kLanes];
    Lanes::store(parts, v);
    for (Index i = 0; i < Lanes::min(count, Lanes::kLanes / 2); ++i) {
      __builtin_memcpy(to + 2 * i * stride, parts + 2 * i, 2 * sizeof(Real));
    }
  }

  WAVEMM_INLINE static Vec conjugate(Vec v) { return Lanes::template shuffle<Parts, 0>(v, -v); }
  WAVEMM_INLINE static Vec times_i(Vec v) { return Lanes::template shuffle<Parts, 1>(-v, v); }

 private:
  /// Real parts from the first vector and imaginary ones from the second, perhaps swapped.
  struct Parts {
    static constexpr int source(int swap, int lane) {
      return lane % 2 * Lanes::kLanes + (lane ^ swap);
    }
  };
};

template <class Isa>
struct Fp8 {
  using Lanes = Simd<Isa, float>;
  using Sum = float;
  static constexpr int kParts = 1;
  static constexpr int bits = 8;

  const Fp8Codec* codec;

  [[gnu::noinline]] Isa::Floats gather(const void* data, Index offset, Index count,
                                       Index stride) const {
    const std::uint8_t* from = static_cast<const std::uint8_t*>(data) + offset;
    if (stride == 1 && count >= Lanes::kLanes) {
      return look_up(from, std::make_integer_sequence<int, Lanes::kLanes>{});
    }
    float values[Lanes::kLanes] = {};
    for (Index i = 0; i < Lanes::min(count, Lanes::kLanes); ++i) {
      values[i] = codec->values[from[i * stride]];
    }
    return Lanes::load(values);
  }

  void scatter(void* data, Index offset, Isa::Floats v, Index count, Index stride) const {
    float values[Lanes::kLanes];
    Lanes::store(values, v);
    codec->encode(values, static_cast<std::uint8_t*>(data) + offset,
                  Lanes::min(count, Lanes::kLanes), stride);
  }

  template <int... Lane>
  WAVEMM_INLINE Isa::Floats look_up(const std::uint8_t* codes,
                                    std::integer_sequence<int, Lane...> /*lanes*/) const {
    return typename Isa::Floats{codec->values[codes[Lane]]...};
  }
};

/// i8, u8 and i4. As C and D they are floats.
template <class Isa>
struct SmallIntegers {
  using Lanes = Simd<Isa, std::uint32_t>;
  using Words = Isa::Words;
  using Floats = Isa::Floats;
  using Sum = float;
  static constexpr int kParts = 1;

  int bits;
  std::uint32_t sign;  ///< The bit that counts as negative, or 0.

  /// The lanes past `count` may hold anything.
  WAVEMM_INLINE Words integers(const void* data, Index offset, Index count, Index stride) const {
    const auto* bytes = static_cast<const std::uint8_t*>(data);
    Words codes;
    if (stride != 1) {
      codes = one_by_one(bytes, offset, Lanes::min(count, Lanes::kLanes), stride);
    } else if (bits == 8) {
      codes = Simd<Isa, std::uint8_t>::gather(bytes + offset, count);
    } else {
      const Index odd = offset & 1;
      const Index byte_count = (odd + Lanes::min(count, Lanes::kLanes) + 1) >> 1;
      const Words both = Simd<Isa, std::uint8_t>::load_part(bytes + (offset >> 1), byte_count);
      codes = Lanes::template shuffle<Nibbles, 0>(both & 15, both >> 4);
      if (odd != 0) codes = Lanes::template shuffle<Nibbles, 1>(both & 15, both >> 4);
    }
    return (codes ^ sign) - sign;
  }

  Floats gather(const void* data, Index offset, Index count, Index stride) const {
    return Lanes::to_floats(integers(data, offset, count, stride));
  }

  void scatter(void* data, Index offset, Floats v, Index count, Index stride) const {
    const Floats least = Simd<Isa, float>::broadcast(-static_cast<float>(sign));
    const Floats most = least + 255;
    v = (reinterpret_cast<Words>(v) & 0x7fffffff) > 0x7f800000 ? Floats{} : v;
    v = v < least ? least : v;
    v = v > most ? most : v;
    // The last bit of this sum is worth 1, so its low byte is the rounded integer.
    const auto rounded = reinterpret_cast<Words>(v + 0x1.8p23F);
    Simd<Isa, std::uint8_t>::scatter(static_cast<std::uint8_t*>(data) + offset, rounded, count,
                                     stride);
  }

  [[gnu::noinline]] Words one_by_one(const std::uint8_t* bytes, Index offset, Index count,
                                     Index stride) const {
    std::uint32_t codes[Lanes::kLanes] = {};
    for (Index i = 0; i < count; ++i) {
      const Index bit = (offset + i * stride) * bits;
      codes[i] = bytes[bit >> 3] >> (bit & 7) & ((1U << bits) - 1);
    }
    return Lanes::load(codes);
  }

  /// Low and high halves in turn, less the first `skipped`.
  struct Nibbles {
    static constexpr int source(int skipped, int lane) {
      return (lane + skipped) % 2 * Lanes::kLanes + (lane + skipped) / 2;
    }
  };
};

}  // namespace wavemm::cpu
