// Element types, converted by code that shares nothing with the library under test.
#pragma once

#include <wavemm/wavemm.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace wavemm::harness {

/// tf32 is only a compute type: its elements are stored as f32.
enum class Type : std::uint8_t { f16, bf16, f32, f64, e4m3, e5m2, i8, i32, tf32, u8, i4, c32, c64 };

struct TypeFacts {
  std::string_view name;
  wavemm_type api_type;   ///< 0 if wavemm.h has none.
  int bytes;              ///< 0 for i4. See bits().
  int fraction_bits = 0;  ///< 0 for an integer.
  int min_exponent = 0;   ///< Of the least normal number.
  int parts = 1;          ///< 2 for a complex number.

  [[nodiscard]] constexpr int bits() const { return bytes == 0 ? 4 : 8 * bytes; }
  [[nodiscard]] constexpr bool integer() const { return fraction_bits == 0; }
  [[nodiscard]] constexpr bool complex() const { return parts == 2; }
  [[nodiscard]] constexpr bool fp8() const { return bytes == 1 && !integer(); }
};

/// In the order of Type's values.
inline constexpr std::array<TypeFacts, 13> kTypeFacts{{{"f16", WAVEMM_F16, 2, 10, -14},
                                                       {"bf16", WAVEMM_BF16, 2, 7, -126},
                                                       {"f32", WAVEMM_F32, 4, 23, -126},
                                                       {"f64", WAVEMM_F64, 8, 52, -1022},
                                                       {"e4m3", WAVEMM_E4M3, 1, 3, -6},
                                                       {"e5m2", WAVEMM_E5M2, 1, 2, -14},
                                                       {"i8", WAVEMM_I8, 1},
                                                       {"i32", WAVEMM_I32, 4},
                                                       {"tf32", 0, 4, 10, -126},
                                                       {"u8", WAVEMM_U8, 1},
                                                       {"i4", WAVEMM_I4, 0},
                                                       {"c32", WAVEMM_C32, 8, 23, -126, 2},
                                                       {"c64", WAVEMM_C64, 16, 52, -1022, 2}}};

constexpr const TypeFacts& facts(Type type) { return kTypeFacts[static_cast<std::size_t>(type)]; }

/// The type of a complex number's parts. Any other type is its own.
constexpr Type part_type(Type type) {
  return type == Type::c32 ? Type::f32 : type == Type::c64 ? Type::f64 : type;
}

/// The type in which products of `input` are summed unless the caller asks for another.
constexpr Type default_compute_type(Type input) {
  if (facts(input).integer()) return Type::i32;
  return input == Type::f64 || facts(input).complex() ? input : Type::f32;
}

/// The largest relative error of rounding to nearest; 0 for an integer.
double unit_roundoff(Type type);

/// The least positive value.
double smallest_step(Type type);

/// The byte to fill an output with before a call: it makes NaNs, or integers far from zero.
constexpr std::uint8_t unwritten_byte(Type type) {
  return type == Type::i4 ? 0x88 : facts(type).integer() ? 0x80 : 0xff;
}

/// Reads `count` elements that lie `stride` elements apart, from `offset` elements past `origin`.
/// Of complex ones it reads the real parts.
void load(Type type, const void* origin, std::int64_t stride, std::int64_t count, double* values,
          std::int64_t offset = 0);
double load(Type type, const void* origin, std::int64_t offset = 0);

/// Rounds to nearest, ties to even. Integers and fp8 saturate, as wavemm's results do. A complex
/// element gets only its real part.
void store(Type type, void* origin, double value, std::int64_t offset = 0);

/// `value` after a store and a load.
double rounded(Type type, double value);

/// Calls `visit` with a zero of the unsigned integer type that is as wide as an element, which
/// is neither complex nor i4.
template <class Visit>
auto with_bits_of(Type type, const Visit& visit) {
  switch (facts(type).bytes) {
    case 1:
      return visit(std::uint8_t{});
    case 2:
      return visit(std::uint16_t{});
    case 4:
      return visit(std::uint32_t{});
    default:
      return visit(std::uint64_t{});
  }
}

/// The bits of the largest magnitude that is not a NaN, for a floating-point element.
constexpr std::uint64_t largest_bits(Type type) {
  const std::uint64_t magnitude = (std::uint64_t{1} << (8 * facts(type).bytes - 1)) - 1;
  if (type == Type::e4m3) return magnitude - 1;
  return magnitude >> facts(type).fraction_bits << facts(type).fraction_bits;
}

}  // namespace wavemm::harness
