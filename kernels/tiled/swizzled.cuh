// Matrices in shared memory, laid out so that lanes do not meet in a bank.
//
// The banks span eight pieces of 16 bytes. A swizzle moves each piece among those eight, by an
// exclusive or with bits of its row. The patterns below are sums of one term for each bit.
#pragma once

#include "kernels/numbers.cuh"
#include "wavemm/wave/wave.hpp"

namespace wavemm::kernels::tiled {

using wave::coordinate;

/// A zero that the compiler must fetch here. AMD's would otherwise work out every address ahead of
/// the loop, and spill the sums to make room for them.
WAVEMM_DEVICE int fresh_zero() {
  int zero = 0;
#ifdef __AMDGCN__
  asm volatile("" : "+s"(zero));
#endif
  return zero;
}

/// For A and B. Any eight rows in a row differ, and so do four rows with the next four's
/// neighbouring pieces, which AMD reads together. With kWideWrites, so do rows 2, 4 or 8 apart,
/// which lanes write together when they transpose.
template <bool kWideWrites>
struct InputSwizzle {
  WAVEMM_DEVICE static constexpr int pieces(int row, int /*piece*/, int row_pieces) {
    // Two rows of four pieces fill the banks as they are.
    const int bits = (row_pieces < 8 ? row & ~1 : row) ^ (kWideWrites ? row >> 3 : 0);
    return (bits >> 1 & 3) | (bits & 1) << 2;
  }
};

/// For sums. Each family's lanes write other rows together (1, 4 or 8 apart, or four in a row), and
/// then each lane reads two neighbouring pieces. It also suits f64 and tf32 that are read across
/// their rows.
struct SumSwizzle {
  WAVEMM_DEVICE static constexpr int pieces(int row, int piece, int /*row_pieces*/) {
    return ((row ^ piece >> 3) & 1) | (row & 2) | ((row ^ row >> 2 ^ row >> 3) & 1) << 2;
  }
};

struct BaseAndOffset {
  char* base;
  int offset;
};

/// A view for the fragment API's loads and stores. Its rows are kLength long in memory, and are
/// the matrix's columns unless kRowMajor.
template <class T, int kLength, bool kRowMajor, class Swizzle>
struct Swizzled {
  static constexpr bool kIsRowMajor = kRowMajor;

  T* data;
  int zero;  ///< From fresh_zero().
  /// The view's first element is at their sum. They share no bit with each other or with a place in
  /// a fragment, and the second is a constant.
  coordinate moving = {}, fixed = {};

  /// The constant, but for three bits, can be an instruction's immediate offset.
  [[nodiscard]] WAVEMM_DEVICE BaseAndOffset split_address(coordinate of_lane,
                                                          coordinate of_slot) const {
    constexpr int kSwizzled = 7 * 16;
    const int constant = bytes_to(wave::detail::sum(fixed, of_slot));
    const int variable = bytes_to(wave::detail::sum(moving, of_lane)) ^ zero;
    return {reinterpret_cast<char*>(data) + (variable ^ (constant & kSwizzled)),
            constant & ~kSwizzled};
  }
  [[nodiscard]] WAVEMM_DEVICE T* address(coordinate of_lane, coordinate of_slot) const {
    const auto [base, offset] = split_address(of_lane, of_slot);
    return reinterpret_cast<T*>(base + offset);
  }
  WAVEMM_DEVICE static constexpr bool aligned_to(int /*bits*/) { return true; }
  WAVEMM_DEVICE static constexpr bool in_shared_memory() { return true; }

  template <class Fragment>
  WAVEMM_DEVICE void load(Fragment& frag) const {
    transfer<Fragment>().load(frag);
  }
  template <class Fragment>
  WAVEMM_DEVICE void store(const Fragment& frag) const {
    transfer<Fragment>().store(frag);
  }

 private:
  WAVEMM_DEVICE static constexpr int bytes_to(coordinate at) {
    constexpr int kBytes = sizeof(T);
    const int row = kRowMajor ? at.row : at.col;
    const int byte = (kRowMajor ? at.col : at.row) * kBytes;
    return (row * kLength * kBytes + byte) ^ Swizzle::pieces(row, byte >> 4, kLength * kBytes / 16)
                                                 << 4;
  }

  template <class Fragment>
  [[nodiscard]] WAVEMM_DEVICE auto transfer() const {
    return wave::detail::Transfer<Fragment, Swizzled>(*this,
                                                      {Fragment::height(), Fragment::width()});
  }
};

}  // namespace wavemm::kernels::tiled
