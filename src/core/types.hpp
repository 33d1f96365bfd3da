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
  bf16 = WAVEMM_BF16
};

struct TypeFacts {
  std::string_view name;
  int bytes;
};

/// In the order of Type's values, which start at 1.
inline constexpr std::array<TypeFacts, 4> kTypes{{{"f32", 4}, {"f64", 8}, {"f16", 2}, {"bf16", 2}}};

constexpr std::string_view name_of(Type type) { return kTypes[static_cast<int>(type) - 1].name; }
constexpr int bytes_of(Type type) { return kTypes[static_cast<int>(type) - 1].bytes; }

constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}
constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace wavemm
