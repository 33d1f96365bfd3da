// Dot products with vectors along k, for a B that is contiguous that way and is used too few times
// to repay a transpose.
#pragma once

#include "cpu/isa/simd.hpp"

namespace wavemm::cpu {

/// Element is the type of B.
template <class Isa, class Element>
class DotKernel {
 public:
  static void multiply_columns(const Block& block) {
    for (Index col = 0; col < block.n; col += kCols) {
      for (Index row = 0; row < block.m; row += kMaxRows) tile_with_rows<kMaxRows>(block, row, col);
    }
  }

 private:
  using In = Simd<Isa, Element>;
  using Sum = In::Sum;
  using Sums = Simd<Isa, Sum>;
  using Vec = In::Vec;
  static constexpr int kLanes = In::kLanes;
  static constexpr int kMaxRows = Isa::kRegisters >= 32 ? 4 : 3;
  static constexpr int kCols = Isa::kRegisters >= 32 ? 6 : 4;
  static constexpr Index kAhead = 16 * In::kLineElements;

  template <int Rows>
  WAVEMM_INLINE static void tile_with_rows(const Block& block, Index row, Index col) {
    if constexpr (Rows > 1) {
      if (block.m - row < Rows) return tile_with_rows<Rows - 1>(block, row, col);
    }
    tile<Rows>(block, row, col);
  }

  template <int Rows>
  [[gnu::noinline]] static void tile(const Block& block, Index row, Index col) {
    const Index cols = In::min(block.n - col, kCols);
    const Sum* a[Rows];
    const typename In::Stored* b[kCols];
    Vec sums[Rows * kCols];
    WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) a[i] = Sums::at(block.a, row + i, 0);
    // Past the edge, the last column stands in, and its extra sums are dropped.
    WAVEMM_UNROLL for (int j = 0; j < kCols; ++j) {
      b[j] = In::at(block.b, 0, col + In::min(j, cols - 1));
    }
    WAVEMM_UNROLL for (int i = 0; i < Rows * kCols; ++i) sums[i] = Vec{};

    Index p = 0;
    if (block.prefetches) {
      // The next tile's columns follow the ends of these.
      const Index next_tile = kCols * block.b.col_stride - block.k;
      for (; p + kLanes <= block.k; p += kLanes) {
        const Index ahead = p + kAhead < block.k ? p + kAhead : p + kAhead + next_tile;
        WAVEMM_UNROLL for (int j = 0; j < kCols; ++j) In::prefetch(b[j], ahead);
        step(a, b, p, kLanes, sums);
      }
    }
    for (; p + kLanes <= block.k; p += kLanes) step(a, b, p, kLanes, sums);
    if (p < block.k) step(a, b, p, block.k - p, sums);

    Sums::template add_lanes<Rows * kCols>(sums);
    constexpr int kVectors = (Rows * kCols + kLanes - 1) / kLanes;
    Sum totals[kVectors * kLanes];
    const Vec alpha = Sums::scalar(block.alpha);
    WAVEMM_UNROLL for (int i = 0; i < kVectors; ++i) {
      Sums::store(totals + i * kLanes, alpha * sums[i]);
    }
    const auto beta = static_cast<Sum>(block.beta);
    for (int i = 0; i < Rows; ++i) {
      const Sum* c = block.c.data != nullptr ? Sums::at(block.c, row + i, col) : nullptr;
      Sum* d = Sums::at(block.d, row + i, col);
      WAVEMM_UNROLL for (int j = 0; j < kCols; ++j) {
        if (j >= cols) break;
        d[j] = c != nullptr ? totals[i * kCols + j] + beta * c[j] : totals[i * kCols + j];
      }
    }
  }

  template <int Rows>
  WAVEMM_INLINE static void step(const Sum* (&a)[Rows], const In::Stored* (&b)[kCols], Index p,
                                 Index count, Vec (&sums)[Rows * kCols]) {
    Vec a_part[Rows];
    WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) a_part[i] = Sums::gather(a[i] + p, count);
    WAVEMM_UNROLL for (int j = 0; j < kCols; ++j) {
      const Vec b_part = In::gather(b[j] + p, count);
      WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
        sums[i * kCols + j] = Isa::fma(a_part[i], b_part, sums[i * kCols + j]);
      }
    }
  }
};

}  // namespace wavemm::cpu
