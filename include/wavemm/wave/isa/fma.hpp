/** @file
 * Plain multiply-adds as one more instruction, for GPUs and types with no matrix unit.
 */
#pragma once

#include "wavemm/wave/map.hpp"
#include "wavemm/wave/types.hpp"

namespace wavemm::wave::detail {

/// The family of a GPU with no matrix unit.
template <int kLanes>
struct NoUnit {
  static constexpr int kLargestSide = 16;
  template <class T>
  static constexpr bool kTakes = false;

  template <bool kDouble, int kSide>
  struct Sums : AtomShape<16, 16, kLanes, 256 / kLanes> {
    WAVEMM_HOST_DEVICE static constexpr coordinate at(int lane, int slot) {
      return {lane / 8 + slot / 2 * (kLanes / 8), lane % 8 + slot % 2 * 8};
    }
  };
};

/// An accumulator does not know what will be added to it, so this keeps Unit's map of the sums.
/// Each lane holds every line that its own sums need, and lanes exchange nothing.
template <class Unit>
struct Fma {
  static constexpr int kPieces = 1;
  static constexpr bool kClamps = true, kOneLinePerLane = false;
  template <class T>
  static constexpr bool kSumsIn = false;

  template <class T, int kSide>
  using SumsOf = typename Unit::template Sums<kSame<T, double>, kSide>;

  /// The bits of a sum's slot that choose its column, or its row.
  template <class Sums>
  WAVEMM_HOST_DEVICE static constexpr int line_bits(bool of_columns) {
    int mask = 0;
    for (int bit = 1; bit < Sums::kSlots; bit *= 2) {
      mask |= (Sums::at(0, bit).col != 0) == of_columns ? bit : 0;
    }
    return mask;
  }

  template <class T, int kSide, bool kIsB>
  struct Operand {
    using Sums = SumsOf<T, kSide>;
    static constexpr int kLineBits = line_bits<Sums>(kIsB), kLines = 1 << count_bits(kLineBits);
    static constexpr int kRows = kSide, kCols = kSame<T, double> ? 2 : 4;
    static constexpr int kLanes = Sums::kLanes, kSlots = kLines * kCols;

    WAVEMM_HOST_DEVICE static constexpr coordinate at(int lane, int slot) {
      const coordinate of_sum = Sums::at(lane, deposit<kLineBits>(slot / kCols));
      return {kIsB ? of_sum.col : of_sum.row, slot % kCols};
    }
  };

  template <class A, class B, class Sum, int kSide, bool kClamp>
  WAVEMM_DEVICE static void issue(void* sums, const void* a_slots, const void* b_slots) {
    using Rows = Operand<A, kSide, false>;
    using Cols = Operand<B, kSide, true>;
    const auto a = read<Slots<A, Rows::kSlots>>(a_slots);
    const auto b = read<Slots<B, Cols::kSlots>>(b_slots);
    WAVEMM_UNROLL
    for (int i = 0; i < Rows::kLines * Cols::kLines; ++i) {
      const int row = i / Cols::kLines;
      const int col = i % Cols::kLines;
      Sum& result =
          static_cast<Sum*>(sums)[deposit<Rows::kLineBits>(row) + deposit<Cols::kLineBits>(col)];
      // Integers wrap or clamp as in the matrix units: once, after an exact sum.
      Either<kSame<Sum, int>, i64, Sum> total = result;
      WAVEMM_UNROLL
      for (int k = 0; k < Rows::kCols; ++k) {
        total += convert<Sum>(get<A>(a.elements, row * Rows::kCols + k)) *
                 convert<Sum>(get<B>(b.elements, col * Cols::kCols + k));
      }
      if constexpr (kClamp) total = -smaller(-smaller(total, 0x7fffffffLL), 0x80000000LL);
      result = static_cast<Sum>(total);
    }
  }

 private:
  template <class T, int kCount>
  struct Slots {
    storage_t<T> elements[kIsNibble<T> ? kCount / 2 : kCount];
  };
};

}  // namespace wavemm::wave::detail
