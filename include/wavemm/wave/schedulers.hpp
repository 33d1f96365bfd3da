/** @file
 * Which waves share a fragment's loads and stores. X and Y are the block's size in threads, and X
 * is a multiple of the wave size. A wave's row is its place along X, and its column that along Y.
 */
#pragma once

#include "wavemm/wave/lanes.hpp"

namespace wavemm::wave {
namespace detail {

template <int X, int kCount>
struct Team {
  static_assert(X % kWaveSize == 0, "wavemm: a block's X must be a multiple of the wave size");
  static constexpr int kWaves = kCount;

  WAVEMM_DEVICE static int row() { return static_cast<int>(thread_index<0>() / kWaveSize); }
  WAVEMM_DEVICE static int col() { return static_cast<int>(thread_index<1>()); }
};

}  // namespace detail

/// Each scheduler has a team of kWaves, and rank() is this wave's place in it, or past its end.
namespace fragment_scheduler {

/// Each wave works alone, and holds a whole fragment. Only such fragments can be multiplied.
struct default_schedule {
  static constexpr int kWaves = 1;
  WAVEMM_DEVICE static int rank() { return 0; }
};

/// All waves, numbered row by row.
template <int X, int Y>
struct coop_row_major_2d : detail::Team<X, X / kWaveSize * Y> {
  WAVEMM_DEVICE static int rank() {
    return coop_row_major_2d::row() * Y + coop_row_major_2d::col();
  }
};

/// All waves, numbered column by column.
template <int X, int Y>
struct coop_col_major_2d : detail::Team<X, X / kWaveSize * Y> {
  WAVEMM_DEVICE static int rank() {
    return coop_col_major_2d::col() * (X / kWaveSize) + coop_col_major_2d::row();
  }
};

/// The waves of each row.
template <int X, int Y>
struct coop_row_slice_2d : detail::Team<X, Y> {
  WAVEMM_DEVICE static int rank() { return coop_row_slice_2d::col(); }
};

/// The waves of each column.
template <int X, int Y>
struct coop_col_slice_2d : detail::Team<X, X / kWaveSize> {
  WAVEMM_DEVICE static int rank() { return coop_col_slice_2d::row(); }
};

/// One wave, numbered row by row. In the others, loads and stores do nothing.
template <int X, int Y, int kWave = 0>
struct single : detail::Team<X, 1> {
  WAVEMM_DEVICE static int rank() { return coop_row_major_2d<X, Y>::rank() == kWave ? 0 : 1; }
};

}  // namespace fragment_scheduler
}  // namespace wavemm::wave
