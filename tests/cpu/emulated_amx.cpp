#include "tests/cpu/emulated_amx.hpp"

#include <array>
#include <bit>
#include <cfenv>
#include <cstring>

#include "cpu/isa/portable.hpp"
#include "cpu/isa/tile_kernel.hpp"

namespace wavemm::cpu {
namespace {

struct Vectors : PortableTraits<Vectors> {};

struct Unit {
  using Word = std::uint32_t;
  using Register = std::array<std::array<Word, 16>, 16>;
  static inline thread_local std::array<Register, 8> registers;

  static void begin() {}
  static void end() {}

  template <int Tile>
  static void zero() {
    registers[Tile] = {};
  }
  template <int Tile>
  static void load(const void* from, Index stride) {
    for (int row = 0; row < 16; ++row) {
      std::memcpy(&registers[Tile][row], static_cast<const char*>(from) + row * stride, 64);
    }
  }
  template <int Tile>
  static void stream(const void* from, Index stride) {
    load<Tile>(from, stride);
  }
  template <int Tile>
  static void store(void* to, Index stride) {
    for (int row = 0; row < 16; ++row) {
      std::memcpy(static_cast<char*>(to) + row * stride, &registers[Tile][row], 64);
    }
  }

  template <TileProduct kProduct>
  static Word added(Word sum, Word a, Word b) {
    using enum TileProduct;
    if constexpr (kProduct == bf16) {
      const auto real = [](Word bits) { return std::bit_cast<float>(bits); };
      return std::bit_cast<Word>(real(sum) + real(a << 16) * real(b << 16) +
                                 real(a & 0xffff0000) * real(b & 0xffff0000));
    }
    const auto byte = [](Word bits, bool is_signed) {
      return is_signed ? ((bits & 0xff) ^ 0x80) - 0x80 : bits & 0xff;
    };
    for (int shift = 0; shift < 32; shift += 8) {
      sum += byte(a >> shift, kProduct == su || kProduct == ss) *
             byte(b >> shift, kProduct == us || kProduct == ss);
    }
    return sum;
  }

  template <TileProduct kProduct, int Sums, int A, int B>
  static void add() {
    const int flags = std::fetestexcept(FE_ALL_EXCEPT);  // AMX raises none.
    const Register a = registers[A], b = registers[B];
    Register sums = registers[Sums];
    for (int row = 0; row < 16; ++row) {
      for (int k = 0; k < 16; ++k) {
        for (int col = 0; col < 16; ++col) {
          sums[row][col] = added<kProduct>(sums[row][col], a[row][k], b[k][col]);
        }
      }
    }
    registers[Sums] = sums;
    std::feclearexcept(FE_ALL_EXCEPT & ~flags);
  }
};

constinit const DotRoutines kDots = instantiate_tiles<Vectors, Unit>();

}  // namespace

InstructionSet emulated_amx() {
  return {"emulated-amx", &kPortableRoutines, &kDots.bf16, &kDots.bytes};
}

}  // namespace wavemm::cpu
