#pragma once

#include <wavemm/wavemm.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace wavemm {

enum class Type : std::uint8_t {
  f32 = WAVEMM_F32,
  f64 = WAVEMM_F64,
  f16 = WAVEMM_F16,
  bf16 = WAVEMM_BF16,
  e4m3 = WAVEMM_E4M3,
  e5m2 = WAVEMM_E5M2,
  i8 = WAVEMM_I8,
  u8 = WAVEMM_U8,
  i4 = WAVEMM_I4,
  i32 = WAVEMM_I32,
  c32 = WAVEMM_C32,
  c64 = WAVEMM_C64,
  tf32 = WAVEMM_C64 + 1  ///< An f32 as some matrix instructions take it. No operand has this type.
};

struct TypeFacts {
  std::string_view name;
  int bits;
  Type sum;  ///< The type in which products of it are summed by default.
};

/// In the order of Type's values, which start at 1.
inline constexpr std::array<TypeFacts, 13> kTypes{{{"f32", 32, Type::f32},
                                                   {"f64", 64, Type::f64},
                                                   {"f16", 16, Type::f32},
                                                   {"bf16", 16, Type::f32},
                                                   {"e4m3", 8, Type::f32},
                                                   {"e5m2", 8, Type::f32},
                                                   {"i8", 8, Type::i32},
                                                   {"u8", 8, Type::i32},
                                                   {"i4", 4, Type::i32},
                                                   {"i32", 32, Type::i32},
                                                   {"c32", 64, Type::c32},
                                                   {"c64", 128, Type::c64},
                                                   {"tf32", 32, Type::f32}}};

constexpr const TypeFacts& type_facts(Type type) { return kTypes[static_cast<int>(type) - 1]; }
constexpr std::string_view name_of(Type type) { return type_facts(type).name; }
constexpr int bits_of(Type type) { return type_facts(type).bits; }
/// 0 for i4.
constexpr int bytes_of(Type type) { return bits_of(type) / 8; }
constexpr Type wide_sum_of(Type type) { return type_facts(type).sum; }

constexpr bool is_fp8(Type type) { return type == Type::e4m3 || type == Type::e5m2; }
constexpr bool is_integer(Type type) { return wide_sum_of(type) == Type::i32; }
constexpr bool is_complex(Type type) { return type == Type::c32 || type == Type::c64; }

/// The type of a complex number's parts. Any other type is its own.
constexpr Type real_type_of(Type type) {
  return type == Type::c32 ? Type::f32 : type == Type::c64 ? Type::f64 : type;
}

constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}
constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// The elements from one line of a packed copy to the next. Lines that start on a cache line load
/// faster, which is worth the padding unless they are short.
constexpr std::int64_t packed_stride(Type type, std::int64_t length) {
  const int bytes = bytes_of(type);
  return round_up(length, (length > 512 / bytes ? 128 : 16) / bytes);
}

}  // namespace wavemm
