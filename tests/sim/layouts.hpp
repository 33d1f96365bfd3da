#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>

#include "gpu.hpp"

// Runs matrix instructions on registers that are laid out by a table.
namespace wavemm::sim {

struct Format {
  int bits;
  int exponent_bits = 0;  ///< None in an integer.
  int bias = 0;
  bool is_signed = true;

  /// Takes every exponent to be that of a number.
  [[nodiscard]] double value_of(std::uint64_t code) const {
    const bool negative = is_signed && code >> (bits - 1) != 0;
    if (exponent_bits == 0) return static_cast<double>(code) - (negative ? std::ldexp(1, bits) : 0);
    const int places = bits - 1 - exponent_bits;
    const auto fraction = static_cast<double>(code & ((1ULL << places) - 1));
    const int exponent = static_cast<int>(code >> places & ((1 << exponent_bits) - 1));
    const double significand = std::ldexp(fraction, -places) + (exponent != 0);
    return std::ldexp(negative ? -significand : significand, std::max(exponent, 1) - bias);
  }

  /// An integer; in a floating format, one so small that every sum is exact.
  [[nodiscard]] std::uint64_t random_code(std::mt19937& random) const {
    if (exponent_bits == 0) return random() % (1 << std::min(bits, 20));
    const int places = bits - 1 - exponent_bits;
    const std::uint64_t one = std::uint64_t{1} << places;
    const std::uint64_t magnitudes[] = {bias * one, (bias + 1) * one, (bias + 1) * one + one / 2};
    return magnitudes[random() % 3] | std::uint64_t{random() % 2} << (bits - 1);
  }
};

inline constexpr Format kF64{64, 11, 1023}, kF32{32, 8, 127}, kF16{16, 5, 15}, kBf16{16, 8, 127},
    kE4m3{8, 4, 7}, kE5m2{8, 5, 15}, kE4m3Fnuz{8, 4, 8}, kE5m2Fnuz{8, 5, 16}, kI32{32}, kI8{8},
    kU8{8, 0, 0, false};

struct Place {
  int row, column;
};

struct Operand {
  Format format;
  std::vector<int> first_bits;  ///< Of each slot, from the operand's first register.
  std::function<std::optional<Place>(int lane, int slot)> place_of;
};

inline Operand packed(Format format, int slots, decltype(Operand::place_of) place_of) {
  Operand operand{format, {}, std::move(place_of)};
  for (int slot = 0; slot < slots; ++slot) operand.first_bits.push_back(slot * format.bits);
  return operand;
}

inline std::uint64_t get_bits(const unsigned char* bytes, int first, int count) {
  std::uint64_t code = 0;
  for (int i = 0; i < count; ++i) code |= (bytes[(first + i) / 8] >> (first + i) % 8 & 1ULL) << i;
  return code;
}

inline void set_bits(unsigned char* bytes, int first, int count, std::uint64_t code) {
  for (int i = 0; i < count; ++i) {
    const int bit = 1 << (first + i) % 8;
    unsigned char& byte = bytes[(first + i) / 8];
    byte = (code >> i & 1) != 0 ? byte | bit : byte & ~bit;
  }
}

struct Instruction {
  std::string kernel;
  int m, n, k;
  Operand a, b, c;
  int choice = 0;
  std::string opcode;
};

/// Every bit that the tables do not use is random too.
inline void expect_product(const Gpu& gpu, const Instruction& instruction) {
  SCOPED_TRACE(instruction.kernel + " " + instruction.opcode + std::to_string(instruction.choice));
  std::mt19937 random(1);
  const Memory<Registers> lanes(gpu.wave());
  std::generate_n(lanes.ints(), gpu.wave() * sizeof(Registers) / sizeof(int), random);
  const auto each_slot = [&](const Operand& operand, const auto& visit) {
    for (int lane = 0; lane < gpu.wave(); ++lane) {
      for (int slot = 0; slot < std::ssize(operand.first_bits); ++slot) {
        if (const auto place = operand.place_of(lane, slot))
          visit(lane, operand.first_bits[slot], *place);
      }
    }
  };
  const auto fill = [&](const Operand& operand, auto member) {
    std::vector codes(64, std::vector<std::uint64_t>(64));
    for (auto& row : codes)
      std::ranges::generate(row, [&] { return operand.format.random_code(random); });
    each_slot(operand, [&](int lane, int bit, Place at) {
      set_bits(lanes[lane].*member, bit, operand.format.bits, codes[at.row][at.column]);
    });
    return [codes, &operand](int row, int column) {
      return operand.format.value_of(codes[row][column]);
    };
  };
  const auto a = fill(instruction.a, &Registers::a);
  const auto b = fill(instruction.b, &Registers::b);
  const auto c = fill(instruction.c, &Registers::c);

  const Outcome outcome =
      gpu.run(instruction.kernel, threads(gpu.wave()),
              {nullptr, lanes.ints(), instruction.choice, 0, instruction.opcode.c_str()});
  ASSERT_THAT(outcome, Succeeds());
  EXPECT_EQ(outcome.statistics.matrix_instructions, 1);
  int right = 0;
  each_slot(instruction.c, [&](int lane, int bit, Place at) {
    double sum = c(at.row, at.column);
    for (int k = 0; k < instruction.k; ++k) sum += a(at.row, k) * b(k, at.column);
    const Format& format = instruction.c.format;
    right += format.value_of(get_bits(lanes[lane].c, bit, format.bits)) == sum;
  });
  EXPECT_EQ(right, instruction.m * instruction.n);
}

}  // namespace wavemm::sim
