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
    if (block.n - col <= kCols / 2) return tile<Rows, kCols / 2>(block, row, col);
    tile<Rows, kCols>(block, row, col);
  }

  template <int Rows, int Cols>
  [[gnu::noinline]] static void tile(const Block& block, Index row, Index col) {
    const Index cols = In::min(block.n - col, Cols);
    const Sum* a[Rows];
    const typename In::Stored* b[Cols];
    Vec sums[Rows * Cols];
    WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) a[i] = Sums::at(block.a, row + i, 0);
    // Past the edge, the last column stands in, and its extra sums are dropped.
    WAVEMM_UNROLL for (int j = 0; j < Cols; ++j) {
      b[j] = In::at(block.b, 0, col + In::min(j, cols - 1));
    }
    WAVEMM_UNROLL for (int i = 0; i < Rows * Cols; ++i) sums[i] = Vec{};

    Index p = 0;
    if (block.prefetches) {
      // The next tile's columns follow the ends of these.
      const Index next_tile = Cols * block.b.col_stride - block.k;
      for (; p + kLanes <= block.k; p += kLanes) {
        const Index ahead = p + kAhead < block.k ? p + kAhead : p + kAhead + next_tile;
        WAVEMM_UNROLL for (int j = 0; j < Cols; ++j) In::prefetch(b[j], ahead);
        step(a, b, p, kLanes, sums);
      }
    }
    for (; p + kLanes <= block.k; p += kLanes) step(a, b, p, kLanes, sums);
    if (p < block.k) step(a, b, p, block.k - p, sums);

    Sums::template add_lanes<Rows * Cols>(sums);
    constexpr int kVectors = (Rows * Cols + kLanes - 1) / kLanes;
    Sum totals[kVectors * kLanes];
    const Vec alpha = Sums::scalar(block.alpha);
    WAVEMM_UNROLL for (int i = 0; i < kVectors; ++i) {
      Sums::store(totals + i * kLanes, alpha * sums[i]);
    }
    const Matrix c = block.c, d = block.d;
    const auto beta = static_cast<Sum>(block.beta);
    const auto write = [&](auto value_at) __attribute__((always_inline)) {
      WAVEMM_UNROLL for (int j = 0; j < Cols; ++j) {
        if (j > 0 && j >= cols) break;
        WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
          *Sums::at(d, row + i, col + j) = value_at(i, j);
        }
      }
    };
    if (c.data == nullptr) return write([&](int i, int j) { return totals[i * Cols + j]; });
    write(
        [&](int i, int j) { return totals[i * Cols + j] + beta * *Sums::at(c, row + i, col + j); });
  }

  template <int Rows, int Cols>
  WAVEMM_INLINE static void step(const Sum* (&a)[Rows], const In::Stored* (&b)[Cols], Index p,
                                 Index count, Vec (&sums)[Rows * Cols]) {
    Vec a_part[Rows];
    WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) a_part[i] = Sums::gather(a[i] + p, count);
    WAVEMM_UNROLL for (int j = 0; j < Cols; ++j) {
      const Vec b_part = In::gather(b[j] + p, count);
      WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
        sums[i * Cols + j] = Isa::fma(a_part[i], b_part, sums[i * Cols + j]);
      }
    }
  }
};

}  // namespace wavemm::cpu
