// Dot products with integer weights, which become numbers in registers. For an A of few rows, whose
// time would otherwise go to storing those numbers and loading them again.
#pragma once

#include "cpu/isa/weights.hpp"

namespace wavemm::cpu {

template <class Isa, class Number>
class WeightDots {
 public:
  static void multiply(const Block& block, const WeightLine* lines) {
    for (Index col = 0; col < block.n; col += kCols) {
      for (Index row = 0; row < block.m; row += kMaxRows) {
        tile_with_rows<kMaxRows>(block, lines, row, col);
      }
    }
  }

 private:
  using Numbers = Simd<Isa, Number>;
  using Bytes = Simd<Isa, std::uint8_t>;
  using Floats = Isa::Floats;
  using Words = Isa::Words;
  using Group = Dequantizer<Isa, Number>;
  static constexpr int kLanes = Numbers::kLanes;
  static constexpr int kMaxRows = 4, kCols = Isa::kRegisters / 8;
  /// A step takes two vectors of k: the even places, and the odd ones.
  static constexpr Index kStep = 2 * kLanes;

  struct Pair {
    Floats even, odd;
  };

  template <int Rows>
  WAVEMM_INLINE static void tile_with_rows(const Block& block, const WeightLine* lines, Index row,
                                           Index col) {
    if constexpr (Rows > 1) {
      if (block.m - row < Rows) return tile_with_rows<Rows - 1>(block, lines, row, col);
    }
    const auto columns = std::make_integer_sequence<int, kCols>{};
    lines->bits == 4 ? tile<Rows, 4>(block, lines, row, col, columns)
                     : tile<Rows, 8>(block, lines, row, col, columns);
  }

  WAVEMM_INLINE static Pair load_numbers(const std::uint16_t* from) {
    if constexpr (std::is_same_v<Number, Bf16>) {
      Words both;
      __builtin_memcpy(&both, from, sizeof(both));
      return {reinterpret_cast<Floats>(both << 16), reinterpret_cast<Floats>(both & 0xffff0000)};
    }
    const Floats early = Numbers::load(from), late = Numbers::load(from + kLanes);
    return {Numbers::template shuffle<typename Numbers::Alternate, 0>(early, late),
            Numbers::template shuffle<typename Numbers::Alternate, 1>(early, late)};
  }

  /// One group's way from a step of integers to numbers.
  template <int Bits>
  struct Decoder {
    /// One vector holds every number that a nibble can stand for.
    static constexpr bool kLooksUp = Bits == 4 && kLanes == 16;

    WAVEMM_INLINE Decoder(const WeightLine& line, Index index) : group(line, index) {
      if constexpr (kLooksUp) {
        table = group.numbers_of(Words{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
      }
    }

    WAVEMM_INLINE Pair operator()(const std::uint8_t* from) const {
      const Words two =
          Bits == 4 ? Bytes::load(from)
                    : Simd<Isa, std::uint16_t>::load(reinterpret_cast<const std::uint16_t*>(from));
      if constexpr (kLooksUp) return {Isa::look_up(table, two), Isa::look_up(table, two >> 4)};
      return {group.numbers_of(two & ((1 << Bits) - 1)), group.numbers_of(two >> Bits)};
    }

    Group group;
    Floats table{};
  };

  template <int Rows, int Bits, int... Col>
  [[gnu::noinline]] static void tile(const Block& block, const WeightLine* lines, Index row,
                                     Index col, std::integer_sequence<int, Col...> /*columns*/) {
    // Past the edge, the last column stands in, and its extra sums are dropped.
    const Index cols = Numbers::min(block.n - col, kCols);
    const WeightLine* line[] = {lines + col + Numbers::min(Col, cols - 1)...};
    const std::uint8_t* b[] = {line[Col]->integers + line[Col]->first / (8 / Bits)...};
    // The next tile's columns most likely follow these with no gap.
    const Index next_tile = kCols * block.b.col_stride / (8 / Bits);
    const std::uint16_t* a = Numbers::at(block.a, row, 0);
    Floats sums[Rows * kCols];
    WAVEMM_UNROLL for (int i = 0; i < Rows * kCols; ++i) sums[i] = Floats{};

    Index end = lines->in_first_group;
    for (Index group = 0, p = 0; p < block.k; ++group, end += lines->in_each_group) {
      const Decoder<Bits> decoders[] = {{*line[Col], group}...};
      for (end = Numbers::min(end, block.k); p < end; p += kStep) {
        const Index byte = p >> (Bits == 4);
        WAVEMM_UNROLL for (Index i = 0; i < kCols * kStep * Bits / 8; i += kCacheLineBytes) {
          Bytes::prefetch(b[0], next_tile + kCols * byte + i);
        }
        Pair given[Rows];
        WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) given[i] =
            load_numbers(a + i * block.a.row_stride + p);
        WAVEMM_UNROLL for (int j = 0; j < kCols; ++j) {
          const Pair weights = decoders[j](b[j] + byte);
          WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
            Floats& sum = sums[i * kCols + j];
            sum = Isa::fma(given[i].odd, weights.odd, Isa::fma(given[i].even, weights.even, sum));
          }
        }
      }
    }

    Simd<Isa, float>::template add_lanes<Rows * kCols>(sums);
    WAVEMM_UNROLL for (int i = 0; i < Rows * kCols; ++i) {
      if (i % kCols >= cols) continue;
      float* d = Simd<Isa, float>::at(block.d, row + i / kCols, col + i % kCols);
      *d = block.c.data != nullptr ? *d + sums[i / kLanes][i % kLanes]
                                   : sums[i / kLanes][i % kLanes];
    }
  }
};

}  // namespace wavemm::cpu
