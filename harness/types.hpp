// Element types, converted by code that shares nothing with the library under test.
#pragma once

#include <wavemm/wavemm.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace wavemm::harness {

/// tf32 is only a compute type: its elements are stored as f32.
enum class Type : std::uint8_t { f16, bf16, f32, f64, e4m3, e5m2, i8, i32, tf32 };

struct TypeFacts {
  std::string_view name;
  int bytes;
  int fraction_bits = 0;     ///< 0 for an integer.
  int min_exponent = 0;      ///< Of the least normal number.
  wavemm_type api_type = 0;  ///< 0 if wavemm.h has none.

  [[nodiscard]] constexpr bool integer() const { return fraction_bits == 0; }
};

/// In the order of Type's values.
inline constexpr std::array<TypeFacts, 9> kTypeFacts{{{"f16", 2, 10, -14, WAVEMM_F16},
                                                      {"bf16", 2, 7, -126, WAVEMM_BF16},
                                                      {"f32", 4, 23, -126, WAVEMM_F32},
                                                      {"f64", 8, 52, -1022, WAVEMM_F64},
                                                      {"e4m3", 1, 3, -6},
                                                      {"e5m2", 1, 2, -14},
                                                      {"i8", 1},
                                                      {"i32", 4},
                                                      {"tf32", 4, 10, -126}}};

constexpr const TypeFacts& facts(Type type) { return kTypeFacts[static_cast<std::size_t>(type)]; }

/// The type in which products of `input` are summed unless the caller asks for another.
constexpr Type default_compute_type(Type input) {
  if (facts(input).integer()) return Type::i32;
  return input == Type::f64 ? Type::f64 : Type::f32;
}

/// The largest relative error of rounding to nearest; 0 for an integer.
double unit_roundoff(Type type);

/// The least positive value.
double smallest_step(Type type);

/// The byte to fill an output with before a call: it makes NaNs, or very negative integers.
constexpr std::uint8_t unwritten_byte(Type type) { return facts(type).integer() ? 0x80 : 0xff; }

/// Reads `count` elements that lie `stride` elements apart.
void load(Type type, const void* first, std::int64_t stride, std::int64_t count, double* values);
double load(Type type, const void* element);

/// Rounds to nearest, ties to even. Integers saturate; e4m3, with no infinity, overflows to NaN.
void store(Type type, void* element, double value);

/// `value` after a store and a load.
double rounded(Type type, double value);

/// Calls `visit` with a zero of the unsigned integer type that is as wide as an element.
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
