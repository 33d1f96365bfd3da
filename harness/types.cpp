#include "harness/types.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <vector>

namespace wavemm::harness {
namespace {

constexpr std::uint64_t sign_bit(Type type) {
  return std::uint64_t{1} << (8 * facts(type).bytes - 1);
}

float decode_narrow(Type type, std::uint64_t bits) {
  const TypeFacts& format = facts(type);
  const std::uint64_t magnitude = bits & (sign_bit(type) - 1);
  if (magnitude > largest_bits(type)) return NAN;
  const int binade = std::max(static_cast<int>(magnitude >> format.fraction_bits) - 1, 0);
  const auto steps = static_cast<int>(magnitude) - (binade << format.fraction_bits);
  const bool infinite = magnitude == largest_bits(type) && type != Type::e4m3;
  const double value =
      infinite ? INFINITY : std::ldexp(steps, format.min_exponent + binade - format.fraction_bits);
  return static_cast<float>(bits == magnitude ? value : -value);
}

std::uint64_t encode_narrow(Type type, double value) {
  const TypeFacts& format = facts(type);
  if (std::isnan(value)) return sign_bit(type) - 1;
  const double magnitude = std::min(std::abs(value), 0x1p200);
  const int exponent = std::ilogb(std::max(magnitude, std::ldexp(1.0, format.min_exponent)));
  // Rounding up out of a binade carries into the exponent by itself.
  const auto steps = std::llrint(std::ldexp(magnitude, format.fraction_bits - exponent));
  std::uint64_t bits = ((exponent - format.min_exponent) << format.fraction_bits) + steps;
  bits = std::min(bits, largest_bits(type) - (type == Type::e5m2 ? 1 : 0));
  return std::signbit(value) ? bits | sign_bit(type) : bits;
}

/// Maps the bits of an element to its value.
template <Type kType>
auto narrow_decoder() {
  static const std::vector<float> table = [] {
    std::vector<float> values(2 * sign_bit(kType));
    for (std::size_t bits = 0; bits < values.size(); ++bits) {
      values[bits] = decode_narrow(kType, bits);
    }
    return values;
  }();
  return [values = table.data()](std::size_t bits) { return values[bits]; };
}

template <class Stored, class Decode = std::identity>
void gather(const void* first, std::int64_t stride, std::int64_t count, double* values,
            Decode decode = {}) {
  for (std::int64_t i = 0; i < count; ++i) {
    values[i] = decode(static_cast<const Stored*>(first)[i * stride]);
  }
}

template <class Stored>
void put(void* element, Stored value) {
  std::memcpy(element, &value, sizeof(value));
}

template <class Integer>
Integer saturated(double value, double least = std::numeric_limits<Integer>::min(),
                  double most = std::numeric_limits<Integer>::max()) {
  return std::isnan(value) ? 0 : static_cast<Integer>(std::llrint(std::clamp(value, least, most)));
}

void gather_nibbles(const void* origin, std::int64_t offset, std::int64_t stride,
                    std::int64_t count, double* values) {
  for (std::int64_t i = 0; i < count; ++i, offset += stride) {
    const int byte = static_cast<const std::uint8_t*>(origin)[offset >> 1];
    const int nibble = offset % 2 == 0 ? byte % 16 : byte / 16;
    values[i] = nibble < 8 ? nibble : nibble - 16;
  }
}

void put_nibble(void* origin, std::int64_t offset, int value) {
  std::uint8_t& byte = static_cast<std::uint8_t*>(origin)[offset >> 1];
  const int nibble = value & 15;
  byte = offset % 2 == 0 ? (byte & 0xf0) | nibble : (byte & 0x0f) | nibble << 4;
}

}  // namespace

double unit_roundoff(Type type) {
  return facts(type).integer() ? 0 : std::ldexp(0.5, -facts(type).fraction_bits);
}

double smallest_step(Type type) {
  return std::ldexp(1.0, facts(type).min_exponent - facts(type).fraction_bits);
}

void load(Type type, const void* origin, std::int64_t stride, std::int64_t count, double* values,
          std::int64_t offset) {
  const void* first = static_cast<const std::byte*>(origin) + offset * facts(type).bytes;
  stride *= facts(type).parts;
  switch (type) {
    case Type::f16:
      return gather<std::uint16_t>(first, stride, count, values, narrow_decoder<Type::f16>());
    case Type::bf16:
      return gather<std::uint16_t>(first, stride, count, values, narrow_decoder<Type::bf16>());
    case Type::e4m3:
      return gather<std::uint8_t>(first, stride, count, values, narrow_decoder<Type::e4m3>());
    case Type::e5m2:
      return gather<std::uint8_t>(first, stride, count, values, narrow_decoder<Type::e5m2>());
    case Type::f32:
    case Type::tf32:
    case Type::c32:
      return gather<float>(first, stride, count, values);
    case Type::f64:
    case Type::c64:
      return gather<double>(first, stride, count, values);
    case Type::i8:
      return gather<std::int8_t>(first, stride, count, values);
    case Type::u8:
      return gather<std::uint8_t>(first, stride, count, values);
    case Type::i4:
      return gather_nibbles(origin, offset, stride, count, values);
    case Type::i32:
      return gather<std::int32_t>(first, stride, count, values);
  }
}

double load(Type type, const void* origin, std::int64_t offset) {
  double value = 0;
  load(type, origin, 0, 1, &value, offset);
  return value;
}

void store(Type type, void* origin, double value, std::int64_t offset) {
  void* element = static_cast<std::byte*>(origin) + offset * facts(type).bytes;
  switch (type) {
    case Type::f16:
    case Type::bf16:
      return put(element, static_cast<std::uint16_t>(encode_narrow(type, value)));
    case Type::e4m3:
    case Type::e5m2:
      return put(element, static_cast<std::uint8_t>(encode_narrow(type, value)));
    case Type::f32:
    case Type::tf32:
    case Type::c32:
      return put(element, static_cast<float>(value));
    case Type::f64:
    case Type::c64:
      return put(element, value);
    case Type::i8:
      return put(element, saturated<std::int8_t>(value));
    case Type::u8:
      return put(element, saturated<std::uint8_t>(value));
    case Type::i4:
      return put_nibble(origin, offset, saturated<int>(value, -8, 7));
    case Type::i32:
      return put(element, saturated<std::int32_t>(value));
  }
}

double rounded(Type type, double value) {
  alignas(double) std::array<std::byte, sizeof(double)> element{};
  store(type, element.data(), value);
  return load(type, element.data());
}

}  // namespace wavemm::harness
