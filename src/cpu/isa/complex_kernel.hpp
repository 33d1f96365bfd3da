// Complex products with B in place, a row of A at a time: for the few rows that repay no packing.
#pragma once

#include "cpu/isa/formats.hpp"

namespace wavemm::cpu {

template <class Isa, class Real>
class ComplexKernel {
 public:
  /// B is contiguous along n.
  static void multiply_rows(const Block& block) {
    for (Index col = 0; col < block.n; col += kWidth * kCount) {
      for (Index row = 0; row < block.m; ++row) {
        block.n - col >= kWidth* kCount ? by_rows<false>(block, row, col)
                                        : by_rows<true>(block, row, col);
      }
    }
  }

  /// A and B are contiguous along k.
  static void multiply_columns(const Block& block) {
    for (Index col = 0; col < block.n; col += kWidth) {
      for (Index row = 0; row < block.m; ++row) by_columns(block, row, col);
    }
  }

 private:
  using Format = Complex<Isa, Real>;
  using Lanes = Simd<Isa, Real>;
  using Vec = Lanes::Vec;
  static constexpr int kCount = Lanes::kLanes / 2;  ///< Numbers in a vector.
  static constexpr int kWidth = 4;                  ///< Vectors, or columns, at a time.

  WAVEMM_INLINE static Real* at(const Matrix& x, Index row, Index col) {
    return static_cast<Real*>(x.data) + 2 * (row * x.row_stride + col * x.col_stride);
  }

  WAVEMM_INLINE static void write(const Block& block, Index row, Index col, Index count, Vec sums) {
    Vec value = Lanes::scalar(block.alpha) * sums;
    if (block.c.data != nullptr) {
      const Vec c = Lanes::gather(at(block.c, row, col), 2 * count);
      value = Lanes::fma(Lanes::scalar(block.beta), c, value);
    }
    Lanes::scatter(at(block.d, row, col), value, 2 * count);
  }

  template <bool Ragged>
  static void by_rows(const Block& block, Index row, Index col) {
    const Index cols = Ragged ? block.n - col : Index{kWidth} * kCount;
    Vec by_real[kWidth] = {}, by_imag[kWidth] = {};
    for (Index p = 0; p < block.k; ++p) {
      const Real* a = at(block.a, row, p);
      const Real* b = at(block.b, p, col);
      WAVEMM_UNROLL for (int j = 0; j < kWidth; ++j) {
        if (j * kCount >= cols) break;
        if (block.prefetches) Lanes::prefetch(b, Index{2 * kWidth + j} * Lanes::kLanes);
        const Vec b_part = Lanes::gather(b + j * Lanes::kLanes, 2 * (cols - j * kCount));
        by_real[j] = Isa::fma(Lanes::broadcast(a[0]), b_part, by_real[j]);
        by_imag[j] = Isa::fma(Lanes::broadcast(a[1]), b_part, by_imag[j]);
      }
    }
    const Factors& factors = block.factors;
    WAVEMM_UNROLL for (int j = 0; j < kWidth; ++j) {
      if (j * kCount >= cols) break;
      // a * conj(b) is conj(conj(a) * b).
      const Vec turned = Format::times_i(by_imag[j]);
      const Vec sums =
          by_real[j] + (factors.conjugates_a != factors.conjugates_b ? -turned : turned);
      write(block, row, col + j * kCount, cols - j * kCount,
            factors.conjugates_b ? Format::conjugate(sums) : sums);
    }
  }

  static void by_columns(const Block& block, Index row, Index col) {
    const Index cols = Lanes::min(block.n - col, kWidth);
    const Factors& factors = block.factors;
    Vec parts[2 * kWidth] = {};  // Of each column in turn: the real and the imaginary.
    const auto step = [&](Index p, Index count) {
      const Vec given = Lanes::gather(at(block.a, row, 0) + 2 * p, 2 * count);
      const Vec a = factors.conjugates_a ? Format::conjugate(given) : given;
      const Vec for_real = factors.conjugates_b ? a : Format::conjugate(a);
      const Vec for_imag = factors.conjugates_b ? -Format::times_i(a) : Format::times_i(for_real);
      WAVEMM_UNROLL for (int j = 0; j < kWidth; ++j) {
        // Past the edge, the last column stands in, and its extra sums are dropped.
        const Real* b = at(block.b, 0, col + Lanes::min(j, cols - 1)) + 2 * p;
        const Vec b_part = Lanes::gather(b, 2 * count);
        parts[2 * j] = Isa::fma(for_real, b_part, parts[2 * j]);
        parts[2 * j + 1] = Isa::fma(for_imag, b_part, parts[2 * j + 1]);
      }
    };
    Index p = 0;
    for (; p + kCount <= block.k; p += kCount) step(p, kCount);
    if (p < block.k) step(p, block.k - p);
    Lanes::template add_lanes<2 * kWidth>(parts);
    WAVEMM_UNROLL for (int j = 0; j < kWidth; j += kCount) {
      if (j < cols) write(block, row, col + j, cols - j, parts[j / kCount]);
    }
  }
};

}  // namespace wavemm::cpu
