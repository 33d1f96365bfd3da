/** @file
 * Which lane holds which element of a matrix.
 *
 * An atom is the map of one instruction's operand: kRows, kCols, kLanes, kSlots, and
 * at(lane, slot). Each bit of the lane or the slot stands for one bit of the row or the column. A
 * bit of the lane may also stand for nothing, and then lanes hold copies. The rows of both A's and
 * B's atoms are their lines (rows of A, columns of B), and the columns are k.
 */
#pragma once

#include "wavemm/wave/bits.hpp"

namespace wavemm::wave {

/// A place in a matrix.
struct coordinate {
  int row, col;
};

namespace detail {

WAVEMM_HOST_DEVICE constexpr coordinate sum(coordinate x, coordinate y) {
  return {x.row + y.row, x.col + y.col};
}
WAVEMM_HOST_DEVICE constexpr bool equal(coordinate x, coordinate y) {
  return x.row == y.row && x.col == y.col;
}
WAVEMM_HOST_DEVICE constexpr bool within(coordinate at, coordinate size) {
  return at.row < size.row && at.col < size.col;
}

template <int kRowCount, int kColCount, int kLaneCount, int kSlotCount>
struct AtomShape {
  static constexpr int kRows = kRowCount, kCols = kColCount;
  static constexpr int kLanes = kLaneCount, kSlots = kSlotCount;
};

struct Holder {
  int lane, slot;
};

/// Covers a matrix with atoms, row by row. With kFlip, it is the map of that matrix's transpose.
template <class AtomOfMap, int kRowCount, int kColCount, bool kFlip = false>
struct Map {
  using Atom = AtomOfMap;
  using Transposed = Map<Atom, kRowCount, kColCount, !kFlip>;

  static constexpr int kRows = kFlip ? kColCount : kRowCount, kCols = kFlip ? kRowCount : kColCount;
  static constexpr int kAtomsDown = ceil_div(kRowCount, Atom::kRows);
  static constexpr int kAtomsAcross = ceil_div(kColCount, Atom::kCols);
  static constexpr int kSlots = kAtomsDown * kAtomsAcross * Atom::kSlots;
  /// Whether some slots lie outside the matrix.
  static constexpr bool kPadded = kRowCount % Atom::kRows != 0 || kColCount % Atom::kCols != 0;

  // An element's place is the sum of these two.
  WAVEMM_HOST_DEVICE static constexpr coordinate of_lane(int lane) {
    return turned(Atom::at(lane, 0));
  }
  WAVEMM_HOST_DEVICE static constexpr coordinate of_slot(int slot) {
    const int atom = slot / Atom::kSlots;
    return turned(sum(Atom::at(0, slot % Atom::kSlots),
                      {atom / kAtomsAcross * Atom::kRows, atom % kAtomsAcross * Atom::kCols}));
  }

  /// The first lane that holds an element, and its slot there.
  WAVEMM_HOST_DEVICE static constexpr Holder holder_of(coordinate element) {
    const coordinate at = turned(element);
    const int atom = at.row / Atom::kRows * kAtomsAcross + at.col / Atom::kCols;
    Holder holder{0, atom * Atom::kSlots};
    WAVEMM_UNROLL
    for (int bit = 0; bit < 6; ++bit) {
      const int index = 1 << bit;
      if (index < Atom::kLanes && share_a_bit(at, Atom::at(index, 0))) holder.lane += index;
      if (index < Atom::kSlots && share_a_bit(at, Atom::at(0, index))) holder.slot += index;
    }
    return holder;
  }

  /// The bits in which lanes that hold the same elements differ.
  WAVEMM_HOST_DEVICE static constexpr int copy_bits() {
    int mask = 0;
    for (int bit = 1; bit < Atom::kLanes; bit *= 2) mask |= equal(of_lane(bit), {0, 0}) ? bit : 0;
    return mask;
  }

  /// How many slots in a row are neighbours in the direction of `step`, up to `most`.
  WAVEMM_HOST_DEVICE static constexpr int run_along(coordinate step, int most) {
    int run = 1;
    while (run < smaller(most, Atom::kSlots) &&
           equal(of_slot(run), {run * step.row, run * step.col})) {
      run *= 2;
    }
    return run;
  }

 private:
  WAVEMM_HOST_DEVICE static constexpr coordinate turned(coordinate at) {
    return kFlip ? coordinate{at.col, at.row} : at;
  }
  WAVEMM_HOST_DEVICE static constexpr bool share_a_bit(coordinate x, coordinate y) {
    return ((x.row & y.row) | (x.col & y.col)) != 0;
  }
};

/// kCount of an operand's atoms in a row, for one in which a lane holds a single line. A product
/// is the same for any order of k that A and B share, so this takes the one that loads fastest:
/// all of a lane's slots are neighbours.
template <class Atom, int kCount>
struct Consecutive
    : AtomShape<Atom::kRows, Atom::kCols * kCount, Atom::kLanes, Atom::kSlots * kCount> {
  WAVEMM_HOST_DEVICE static constexpr coordinate at(int lane, int slot) {
    constexpr int kRun = Map<Atom, Atom::kRows, Atom::kCols>::run_along({0, 1}, Atom::kSlots);
    const coordinate first = Atom::at(lane, 0);
    return {first.row, first.col / kRun * Atom::kSlots * kCount + slot};
  }
};

}  // namespace detail
}  // namespace wavemm::wave
