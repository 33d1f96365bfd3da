// Number formats and matrices on the host. They share no code with the fragment API.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "cases.hpp"

namespace wave_tests {

using Code = std::uint64_t;

struct Format {
  enum Kind : std::uint8_t { ieee, one_nan, fnuz, signed_integer, unsigned_integer };

  const char* name;
  Kind kind;
  int bits;
  int places = 0, bias = 0;
  int unused_places = 0;

  bool integer() const { return kind >= signed_integer; }
  Code sign() const { return Code{1} << (bits - 1); }
  Code all_ones() const { return 2 * sign() - 1; }

  /// Of the largest finite number.
  Code last_code() const {
    if (kind == unsigned_integer) return all_ones();
    return sign() - 1 - (kind == ieee ? Code{1} << places : kind == one_nan ? 1 : 0);
  }

  /// Every integer up to this one is exact.
  std::int64_t exact() const {
    return integer() ? last_code() : std::int64_t{2} << (places - unused_places);
  }

  /// As if no code were special.
  double magnitude_of(Code code) const {
    const auto exponent = static_cast<int>(code >> places);
    const Code significand = code % (Code{1} << places) + (exponent > 0 ? Code{1} << places : 0);
    return std::ldexp(significand, std::max(exponent, 1) - bias - places);
  }

  double value_of(Code code) const {
    if (integer()) return static_cast<double>(code) - (code > last_code() ? 2.0 * sign() : 0);
    const Code rest = code & ~sign();
    if (kind == fnuz && code == sign()) return NAN;
    if (rest > last_code() + (kind == ieee)) return NAN;
    const double magnitude = rest > last_code() ? INFINITY : magnitude_of(rest);
    return code >= sign() ? -magnitude : magnitude;
  }

  /// Of an integer that the format holds exactly.
  Code code_of(std::int64_t value) const {
    if (integer() || value == 0) return value & all_ones();
    const int exponent = std::ilogb(value);
    const auto significand = static_cast<Code>(std::ldexp(std::abs(value), places - exponent));
    return (value < 0 ? sign() : 0) + (static_cast<Code>(exponent + bias - 1) << places) +
           significand;
  }
};

inline const Format& format(Type type) {
  static constexpr std::array<Format, 14> kFormats{{{"f64", Format::ieee, 64, 52, 1023},
                                                    {"f32", Format::ieee, 32, 23, 127},
                                                    {"tf32", Format::ieee, 32, 23, 127, 13},
                                                    {"f16", Format::ieee, 16, 10, 15},
                                                    {"bf16", Format::ieee, 16, 7, 127},
                                                    {"e4m3", Format::one_nan, 8, 3, 7},
                                                    {"e5m2", Format::ieee, 8, 2, 15},
                                                    {"e4m3fnuz", Format::fnuz, 8, 3, 8},
                                                    {"e5m2fnuz", Format::fnuz, 8, 2, 16},
                                                    {"i32", Format::signed_integer, 32},
                                                    {"i8", Format::signed_integer, 8},
                                                    {"u8", Format::unsigned_integer, 8},
                                                    {"i4", Format::signed_integer, 4},
                                                    {"u4", Format::unsigned_integer, 4}}};
  return kFormats.at(static_cast<std::size_t>(type));
}

/// How a matrix lies in memory.
struct Placement {
  const char* name = "";
  bool shifted = false;  ///< One element past an aligned address.
  int ld_excess = 0;     ///< Over a multiple of 32 elements.
  int rows_cut = 0, cols_cut = 0;
  bool staged = false;
};

/// Its memory ends with its last element, and all other bits are set.
class Matrix {
 public:
  Matrix(Type type, int rows, int cols, bool row_major = true, const Placement& place = {})
      : format_(wave_tests::format(type)),
        shape_{.first_byte = place.shifted ? (format_.bits + 7) / 8 : 0,
               .rows = rows - place.rows_cut,
               .cols = cols - place.cols_cut,
               .ld = ((row_major ? cols : rows) + 31) / 32 * 32 + place.ld_excess,
               .row_major = row_major,
               .staged = place.staged} {
    const bool empty = shape_.rows <= 0 || shape_.cols <= 0;
    const int end = empty ? 8 : bit_of(shape_.rows - 1, shape_.cols - 1) + format_.bits;
    bytes_.assign((end + 7) / 8, 0xff);
  }

  const Format& format() const { return format_; }
  bool has(int row, int col) const { return row < shape_.rows && col < shape_.cols; }

  /// 0 outside the bounds.
  double operator()(int row, int col) const {
    if (!has(row, col)) return 0;
    const int bit = bit_of(row, col);
    return format_.value_of(word_at(bit) >> bit % 8 & format_.all_ones());
  }

  void set_code(int row, int col, Code code) {
    const int bit = bit_of(row, col);
    const Code word = (word_at(bit) & ~(format_.all_ones() << bit % 8)) | code << bit % 8;
    std::memcpy(&bytes_[bit / 8], &word, (format_.bits + 7) / 8);
  }

  void each(const auto& visit) const {
    for (int row = 0; row < shape_.rows; ++row) {
      for (int col = 0; col < shape_.cols; ++col) visit(row, col);
    }
  }

  bool gaps_untouched() const {
    Matrix erased = *this;
    each([&](int row, int col) { erased.set_code(row, col, format_.all_ones()); });
    return std::ranges::count(erased.bytes_, 0xff) == std::ssize(bytes_);
  }

  Operand operand() {
    Operand result = shape_;
    result.memory = bytes_.data();
    result.bytes = static_cast<int>(bytes_.size());
    return result;
  }

 private:
  int bit_of(int row, int col) const {
    const int index = shape_.row_major ? row * shape_.ld + col : col * shape_.ld + row;
    return 8 * shape_.first_byte + index * format_.bits;
  }
  Code word_at(int bit) const {
    Code word = 0;
    std::memcpy(&word, &bytes_[bit / 8], (format_.bits + 7) / 8);
    return word;
  }

  Format format_;
  Operand shape_;
  std::vector<unsigned char> bytes_;
};

}  // namespace wave_tests
