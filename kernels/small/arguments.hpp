// The argument of the tiny and thin kernels, and the layout that their launch must agree with.
#pragma once

#include "kernels/arguments.hpp"

namespace wavemm::kernels {

/// A step of A or of B in shared memory. Its rows run the way that the operand's do in memory.
struct SmallStage {
  int rows, row_elements, element_bytes, matrices;
  bool read_in_halves;  ///< Whether a read takes half of the banks from each of two rows.

  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int row_bytes() const {
    const int dense = row_elements * element_bytes;
    return read_in_halves && dense % 128 == 0 ? dense + 64 : staggered(dense);
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int matrix_bytes() const {
    return staggered(rows * row_bytes());
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int bytes() const {
    return (matrices * matrix_bytes() + 15) / 16 * 16;
  }

 private:
  /// Any eight things that lie an odd number of 16 bytes apart are in different banks.
  WAVEMM_HOST_DEVICE static constexpr int staggered(int bytes) {
    return bytes % 32 == 0 ? bytes + 16 : bytes;
  }
};

/// A block takes one tile of each of its matrices, and a worker one share of a tile. Workers that
/// are left over take other matrices, or if there is only one, other parts of each step along k.
struct SmallShape {
  int tile_m, tile_n, tile_k;
  int stages;  ///< With none, threads read A and B straight into their registers.
  int share_m, share_n, matrices, threads;
  bool fma;  ///< If so a worker is a thread, and else a wave.
  int wave_size, input_bytes;
  bool dense_k_a, dense_k_b;
  bool complex;  ///< If so, an element is a whole complex number.

  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int sum_bytes() const {
    return input_bytes < 4 ? 4 : input_bytes;
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int lanes() const { return fma ? 1 : wave_size; }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int shares() const {
    return tile_m / share_m * (tile_n / share_n);
  }
  /// A team is a worker for each share.
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int teams() const {
    const int most = threads / lanes() / shares();
    return matrices == 1 ? most : smaller(most, matrices);
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int parts() const {
    return matrices == 1 ? teams() : 1;
  }
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int matrices_per_team() const {
    return matrices * parts() / teams();
  }
  /// These add up their sums by shuffles.
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int parts_in_wave() const {
    return parts() > 1 && shares() * lanes() < wave_size ? wave_size / shares() : 1;
  }

  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr SmallStage stage(bool of_b) const {
    const int lines = of_b ? tile_n : tile_m;
    if (!(of_b ? dense_k_b : dense_k_a)) return {tile_k, lines, input_bytes, matrices, false};
    // That is how waves of 32 read f64. Only a large tile is bound by it, and worth the room.
    const bool halves =
        !fma && input_bytes == 8 && wave_size == 32 && smaller(tile_m, tile_n) >= 64;
    return {lines, tile_k, input_bytes, matrices, halves};
  }

  // At the end, the sums take the stages' place, as images of D; see SmallImage.
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int images() const {
    return parts() / parts_in_wave();
  }
  /// The most elements that a thread stores at once.
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int widest_store() const {
    return complex ? 1 : smaller(16 / input_bytes, 8);
  }
  /// Whether threads have many pieces of D each, and no images to add; see SmallComb.
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr bool combs() const {
    return matrices == 1 && images() == 1 && tile_m * tile_n > threads * widest_store();
  }
  /// Leaves room to shift the image and each of its rows and matrices by almost a store.
  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int image_elements() const {
    const int width = widest_store();
    return (matrices * (tile_m * (tile_n + width) + width) + 2 * width - 1) / width * width;
  }

  [[nodiscard]] WAVEMM_HOST_DEVICE constexpr int shared_bytes() const {
    const int for_inputs = stages * (stage(false).bytes() + stage(true).bytes());
    const int for_sums = images() * image_elements() * sum_bytes();
    return for_inputs > for_sums ? for_inputs : for_sums;
  }
};

/// How a block's threads copy a step of A or B. They form a box of pieces by rows by matrices,
/// which spans the step in two of those, and hops along the third.
struct SmallWalk {
  enum class Axis : unsigned char { pieces, rows, matrices };

  Strided bytes;  ///< The operand, turned as its stage is. Its strides and offset count bytes.
  i64 step_bytes, hop_global_bytes;
  u32 piece_elements;
  Divisor pieces, rows;
  u32 threads;  ///< In the box. The others copy nothing.
  Axis axis;
  Divisor hop;  ///< In elements, rows or matrices.
  u32 hop_shared_bytes;
};

/// A block's sums in shared memory. Each lies as far from a multiple of widest_store() as its place
/// in D does, so that aligned pieces of D are aligned here too, whatever D's strides.
///
/// They leave as runs that are dense in D: rows, matrices, or all of the block's matrices.
struct SmallImage {
  u32 origin;  ///< The address of D's first element, counted in elements. Only its low bits matter.
  u32 row_pitch, matrix_pitch;
  bool joins_rows, joins_matrices;
  Divisor runs;          ///< In a matrix.
  Divisor pieces, ends;  ///< The most whole pieces in a run, and the most elements outside those.
  Divisor width;  ///< Of a piece. Ends are no more than this, if a run's length is a multiple.
  bool has_ends;
};

/// A short way for an image's whole pieces, where C and D are dense and aligned alike. The first
/// `teeth` pieces are worked out in full, and the others are equal hops from those.
struct SmallComb {
  u32 teeth;  ///< 0 if it does not apply.
  int hop;    ///< In rows, or in elements if rows are joined.
  u32 image_hop;
  i64 c_hop, d_hop;  ///< In Output's elements.
};

/// How a block asks for its part of C to be in L2 by the time that it has its sums.
struct SmallPrefetch {
  static constexpr int kBytes = 64;

  u32 part_bytes;  ///< Of C's elements, or of their parts. 0 if it does not.
  Divisor per_row;
};

struct SmallArguments {
  SmallWalk a, b;
  i64 k, batches;
  Schedule schedule;  ///< Its batch counts blocks' sets of matrices.
  SmallImage image;
  SmallComb comb;
  SmallPrefetch c_prefetch;
  Output output;
  u32 early_blocks;  ///< So many may start before the previous kernel ends.
};

}  // namespace wavemm::kernels
