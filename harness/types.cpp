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
  const std::uint64_t nan = sign_bit(type) - 1;
  if (std::isnan(value)) return nan;
  const double magnitude = std::min(std::abs(value), 0x1p200);
  const int exponent = std::ilogb(std::max(magnitude, std::ldexp(1.0, format.min_exponent)));
  // Rounding up out of a binade carries into the exponent by itself.
  const auto steps = std::llrint(std::ldexp(magnitude, format.fraction_bits - exponent));
  std::uint64_t bits = ((exponent - format.min_exponent) << format.fraction_bits) + steps;
  if (bits > largest_bits(type)) bits = type == Type::e4m3 ? nan : largest_bits(type);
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
Integer saturated(double value) {
  using Limits = std::numeric_limits<Integer>;
  return static_cast<Integer>(std::llrint(std::clamp<double>(value, Limits::min(), Limits::max())));
}

}  // namespace

double unit_roundoff(Type type) {
  return facts(type).integer() ? 0 : std::ldexp(0.5, -facts(type).fraction_bits);
}

double smallest_step(Type type) {
  return std::ldexp(1.0, facts(type).min_exponent - facts(type).fraction_bits);
}

void load(Type type, const void* first, std::int64_t stride, std::int64_t count, double* values) {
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
      return gather<float>(first, stride, count, values);
    case Type::f64:
      return gather<double>(first, stride, count, values);
    case Type::i8:
      return gather<std::int8_t>(first, stride, count, values);
    case Type::i32:
      return gather<std::int32_t>(first, stride, count, values);
  }
}

double load(Type type, const void* element) {
  double value = 0;
  load(type, element, 0, 1, &value);
  return value;
}

void store(Type type, void* element, double value) {
  switch (type) {
    case Type::f16:
    case Type::bf16:
      return put(element, static_cast<std::uint16_t>(encode_narrow(type, value)));
    case Type::e4m3:
    case Type::e5m2:
      return put(element, static_cast<std::uint8_t>(encode_narrow(type, value)));
    case Type::f32:
    case Type::tf32:
      return put(element, static_cast<float>(value));
    case Type::f64:
      return put(element, value);
    case Type::i8:
      return put(element, saturated<std::int8_t>(value));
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
