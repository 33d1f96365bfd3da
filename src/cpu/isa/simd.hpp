// Vector operations, written once over an instruction set's traits.
//
// The headers in this folder are compiled once for each instruction set, with its flags. A function
// that two such files shared could be taken by the linker from the wrong one. So every function
// here is a template over the traits, which have internal linkage, and none calls the standard
// library.
//
// Traits derive from Registers, count them in kRegisters, and give these functions:
//   fma(a, b, c)                 a * b + c
//   add_pairs(a, b, c)           the same of pairs of signed 16-bit halves, into one wrapping word
//   load_part(from, count)       the first lanes, and zeros; touches no other memory
//   store_part(to, v, count)
//   extend(bits)                 8-bit or 16-bit lanes to 32 bits
//   look_up(table, codes)        the bytes that codes under 16 choose
//                                With 16 lanes, also the floats that their low four bits choose
//   from_f16(bits), to_f16(v)    rounding to nearest even
// For DotRoutines they add:
//   add_bf16_pairs(a, b, c)      c plus the products of each word's two bf16 halves
//   add_quads<kSignedA>(a, b, c) c plus the products of each word's four bytes. Those of b are
//                                signed as a's are, or if kQuadsMixSigns, the other way
// Where the instruction can broadcast from memory, those two also take a StoredWord for a.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "cpu/routines.hpp"

#define WAVEMM_INLINE [[gnu::always_inline]] inline
/// Arrays of vectors stay in registers only if every loop over them is unrolled.
#define WAVEMM_UNROLL _Pragma("GCC unroll 32")

namespace wavemm::cpu {

template <class T, int Lanes>
struct VectorOf {
  using Type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};
template <class T, int Lanes>
using Vector = VectorOf<T, Lanes>::Type;

using Sixteen = Vector<std::uint8_t, 16>;

/// A base for traits, whose registers are this wide.
template <int Bytes>
struct Registers {
  static constexpr int kBytes = Bytes;
  using Floats = Vector<float, Bytes / 4>;
  using Doubles = Vector<double, Bytes / 8>;
  using Words = Vector<std::uint32_t, Bytes / 4>;
  using Halves = Vector<std::uint16_t, Bytes / 4>;  ///< One for each of the floats.
  using Octets = Vector<std::uint8_t, Bytes / 4>;
};

/// A word that is still in memory, and does not change. In two parts, since GCC would add them up
/// anew for each use in assembly.
struct StoredWord {
  const void* base;
  Index index;
};

enum class F16 : std::uint16_t {};
enum class Bf16 : std::uint16_t {};

/// load_part() and store_part() for vectors that have no masked moves.
template <class Isa, int Lanes>
struct LaneByLane {
  template <class T>
  WAVEMM_INLINE static Vector<T, Lanes> load(const T* from, Index count, Index stride = 1) {
    if (count >= Lanes) return load_all(from, stride, std::make_integer_sequence<int, Lanes>{});
    Vector<T, Lanes> v{};
    WAVEMM_UNROLL for (int i = 0; i < Lanes - 1; ++i) {
      if (i >= count) break;
      v[i] = lane_at(from + i * stride);
    }
    return v;
  }

  template <class T>
  WAVEMM_INLINE static void store(T* to, Vector<T, Lanes> v, Index count, Index stride = 1) {
    T lanes[Lanes];
    __builtin_memcpy(lanes, &v, sizeof(v));
    WAVEMM_UNROLL for (int i = 0; i < Lanes; ++i) {
      if (i >= count) break;
      to[i * stride] = lanes[i];
    }
  }

 private:
  /// Groups of narrow elements are aligned only to those.
  template <class T>
  WAVEMM_INLINE static T lane_at(const T* from) {
    T lane;
    __builtin_memcpy(&lane, static_cast<const void*>(from), sizeof(T));
    return lane;
  }

  /// Joins the lanes as a tree, where inserting one at a time would be a chain.
  template <class T, int... Lane>
  WAVEMM_INLINE static Vector<T, Lanes> load_all(const T* from, Index stride,
                                                 std::integer_sequence<int, Lane...> /*lanes*/) {
    return Vector<T, Lanes>{lane_at(from + Lane * stride)...};
  }
};

/// Vectors of sums, and the moves between them and memory that holds Element. Integers are
/// unsigned, so that their sums wrap.
template <class Isa, class Element>
struct Simd {
  using Sum = std::conditional_t<std::is_integral_v<Element>, std::uint32_t,
                                 std::conditional_t<std::is_enum_v<Element>, float, Element>>;
  using Stored = std::conditional_t<std::is_enum_v<Element>, std::uint16_t, Element>;
  static constexpr int kLanes = Isa::kBytes / sizeof(Sum);
  static constexpr Index kLineElements = kCacheLineBytes / sizeof(Stored);
  using Vec = Vector<Sum, kLanes>;
  using Raw = Vector<Stored, kLanes>;

  WAVEMM_INLINE static Index min(Index a, Index b) { return a < b ? a : b; }

  /// Subtracting zero keeps the sign of -0, which adding would not.
  WAVEMM_INLINE static Vec broadcast(Sum value) { return value - Vec{}; }

  /// Alpha or beta, in every lane.
  WAVEMM_INLINE static Vec scalar(double value) {
    using Signed = std::conditional_t<std::is_integral_v<Sum>, std::int32_t, Sum>;
    return broadcast(static_cast<Signed>(value));
  }

  WAVEMM_INLINE static Vec fma(Vec a, Vec b, Vec c) {
    if constexpr (std::is_integral_v<Sum>) {
      return a * b + c;
    } else {
      return Isa::fma(a, b, c);
    }
  }

  WAVEMM_INLINE static Isa::Floats to_floats(Isa::Words words) {
    return __builtin_convertvector(reinterpret_cast<Vector<std::int32_t, kLanes>>(words),
                                   typename Isa::Floats);
  }

  WAVEMM_INLINE static Stored* at(const Matrix& matrix, Index row, Index col) {
    return static_cast<Stored*>(matrix.data) + row * matrix.row_stride + col * matrix.col_stride;
  }

  /// Asks for the line `offset` elements on, which may lie outside the operand.
  template <int Locality = 3>
  WAVEMM_INLINE static void prefetch(const Stored* base, Index offset) {
    const auto address = reinterpret_cast<std::uintptr_t>(base) + offset * sizeof(Stored);
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, Locality);
  }

  WAVEMM_INLINE static Vec load(const Stored* from) {
    Raw raw;
    __builtin_memcpy(&raw, static_cast<const void*>(from), sizeof(raw));
    return widen(raw);
  }
  WAVEMM_INLINE static Vec load_part(const Stored* from, Index count) {
    return widen(Isa::load_part(from, count));
  }
  /// At most `count` elements, `stride` apart.
  WAVEMM_INLINE static Vec gather(const Stored* from, Index count, Index stride = 1) {
    if (stride != 1) return widen(LaneByLane<Isa, kLanes>::load(from, count, stride));
    return count >= kLanes ? load(from) : load_part(from, count);
  }

  WAVEMM_INLINE static void store(Stored* to, Vec v) {
    const Raw raw = narrow(v);
    __builtin_memcpy(to, &raw, sizeof(raw));
  }
  WAVEMM_INLINE static void store_part(Stored* to, Vec v, Index count) {
    Isa::store_part(to, narrow(v), count);
  }
  WAVEMM_INLINE static void scatter(Stored* to, Vec v, Index count, Index stride = 1) {
    if (stride != 1) return LaneByLane<Isa, kLanes>::store(to, narrow(v), count, stride);
    return count >= kLanes ? store(to, v) : store_part(to, v, count);
  }

  /// Shuffles are cheapest within 128 bits, so this transposes those squares, then moves them.
  WAVEMM_INLINE static void transpose(Vec (&rows)[kLanes]) {
    if constexpr (kGroup == 4) shuffle_pairs<Interleave, 2>(rows);
    shuffle_pairs<Interleave, 1>(rows);
    if constexpr (kLanes >= 2 * kGroup) shuffle_pairs<Exchange<kGroup>, kGroup>(rows);
    if constexpr (kLanes >= 4 * kGroup) shuffle_pairs<Exchange<2 * kGroup>, 2 * kGroup>(rows);
  }

  /// The same of complex numbers.
  template <int Width = 2>
  WAVEMM_INLINE static void transpose(Vec (&rows)[kLanes / 2]) {
    if constexpr (Width < kLanes) {
      shuffle_pairs<Exchange<Width>, Width / 2>(rows);
      transpose<2 * Width>(rows);
    }
  }

  struct Alternate {
    static constexpr int source(int half, int lane) { return 2 * lane + half; }
  };

  /// A pattern makes two vectors of two. It says which of their lanes lands in `lane` of each half.
  template <class Pattern, int Half>
  WAVEMM_INLINE static Vec shuffle(Vec a, Vec b) {
    return shuffle<Pattern, Half>(a, b, std::make_integer_sequence<int, kLanes>{});
  }

  /// Leaves the total of vector i's lanes in lane i of the array as a whole.
  template <int Count, int Width = kLanes, int Size>
  WAVEMM_INLINE static void add_lanes(Vec (&v)[Size]) {
    if constexpr (Width > 1) {
      WAVEMM_UNROLL for (int i = 0; i < Count; i += 2) {
        const Vec next = i + 1 < Count ? v[i + 1] : Vec{};
        v[i / 2] = shuffle<Alternate, 0>(v[i], next) + shuffle<Alternate, 1>(v[i], next);
      }
      add_lanes<(Count + 1) / 2, Width / 2>(v);
    }
  }

 private:
  using Bits = Isa::Words;
  static constexpr int kGroup = 16 / sizeof(Sum);

  WAVEMM_INLINE static Vec widen(Raw raw) {
    if constexpr (std::is_same_v<Element, F16>) {
      return Isa::from_f16(raw);
    } else if constexpr (std::is_same_v<Element, Bf16>) {
      return reinterpret_cast<Vec>(Isa::extend(raw) << 16);
    } else if constexpr (sizeof(Element) < sizeof(Sum)) {
      return Isa::extend(raw);
    } else {
      return raw;
    }
  }

  WAVEMM_INLINE static Raw narrow(Vec v) {
    if constexpr (std::is_same_v<Element, F16>) {
      return Isa::to_f16(v);
    } else if constexpr (std::is_same_v<Element, Bf16>) {
      const auto bits = reinterpret_cast<Bits>(v);
      const Bits nearest_even = bits + 0x7fff + (bits >> 16 & 1);
      const Bits quiet_nan = bits | 0x400000;
      return __builtin_convertvector(
          ((bits & 0x7fffffff) > 0x7f800000 ? quiet_nan : nearest_even) >> 16, Raw);
    } else {
      return __builtin_convertvector(v, Raw);
    }
  }

  struct Interleave {
    static constexpr int source(int half, int lane) {
      return lane % 2 * kLanes + lane / kGroup * kGroup + (half * kGroup + lane % kGroup) / 2;
    }
  };
  template <int Width>
  struct Exchange {
    static constexpr int source(int half, int lane) {
      return ((lane & Width) != 0 ? kLanes + lane - Width : lane) + half * Width;
    }
  };

  template <class Pattern, int Half, int... Lane>
  WAVEMM_INLINE static Vec shuffle(Vec a, Vec b, std::integer_sequence<int, Lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, Pattern::source(Half, Lane)...);
  }

  template <class Pattern, int Distance, int Rows>
  WAVEMM_INLINE static void shuffle_pairs(Vec (&rows)[Rows]) {
    WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
      if ((i & Distance) != 0) continue;
      const Vec low = shuffle<Pattern, 0>(rows[i], rows[i + Distance]);
      rows[i + Distance] = shuffle<Pattern, 1>(rows[i], rows[i + Distance]);
      rows[i] = low;
    }
  }
};

}  // namespace wavemm::cpu
