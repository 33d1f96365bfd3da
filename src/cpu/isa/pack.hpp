// The packing routine: any type and strides in, panels that the micro-kernel reads out.
#pragma once

#include "cpu/isa/formats.hpp"

namespace wavemm::cpu {

template <class Isa, class Format>
class Packer {
 public:
  static void pack(const Packing& packing, Format format) {
    if (is_dense(packing.from.row_stride, format) && !is_dense(packing.from.col_stride, format)) {
      transpose(packing, format);
    } else {
      copy(packing, format);
    }
  }

 private:
  using Sum = Format::Sum;
  using Out = Simd<Isa, Sum>;
  using Vec = Out::Vec;
  static constexpr int kParts = Format::kParts;
  static constexpr int kCount = Out::kLanes / kParts;  ///< Elements in a vector.
  static constexpr Index kRowsAhead = 4;

  static constexpr bool kGrouped = requires { Format::kGroup; };

  WAVEMM_INLINE static bool is_dense(Index stride, const Format& format) {
    if constexpr (kGrouped) {
      if (format.loads_whole(stride)) return true;
    }
    return stride == 1;
  }

  static void copy(const Packing& packing, Format format) {
    const Packing p = packing;  // Stores cannot alias a copy.
    for (Index row = 0; row < p.rows; ++row) {
      Sum* to = static_cast<Sum*>(p.to) + row * row_stride(p);
      for (Index first = 0; first < p.cols; first += p.panel_cols, to += kParts * p.panel_stride) {
        const Index cols = Out::min(p.panel_cols, p.cols - first);
        for (Index col = 0; col < cols; col += kCount) {
          const Index from = row * p.from.row_stride + (first + col) * p.from.col_stride;
          prefetch<3>(p, format, from + kRowsAhead * p.from.row_stride);
          put(p, to + kParts * col,
              format.gather(p.from.data, from, cols - col, p.from.col_stride));
        }
      }
    }
  }

  static void transpose(const Packing& packing, Format format) {
    const Packing p = packing;  // Stores cannot alias a copy.
    Sum* panel = static_cast<Sum*>(p.to);
    for (Index first = 0; first < p.cols; first += p.panel_cols, panel += kParts * p.panel_stride) {
      const Index cols = Out::min(p.panel_cols, p.cols - first);
      for (Index col = 0; col < cols; col += kCount) {
        for (Index row = 0; row < p.rows; row += kCount) {
          const Index from = row * p.from.row_stride + (first + col) * p.from.col_stride;
          Sum* to = panel + row * row_stride(p) + kParts * col;
          if (p.rows - row >= kCount && cols - col >= kCount) {
            transpose_square<false>(p, format, from, to, kCount, kCount);
          } else {
            transpose_square<true>(p, format, from, to, p.rows - row, cols - col);
          }
        }
      }
    }
  }

  template <bool Ragged>
  WAVEMM_INLINE static void transpose_square(const Packing& p, const Format& format, Index from,
                                             Sum* to, Index rows, Index cols) {
    const Index stride = p.from.col_stride;
    const Index step = kGrouped ? p.from.row_stride : 1;
    Vec square[kCount];
    WAVEMM_UNROLL for (int i = 0; i < kCount; ++i) {
      if constexpr (!Ragged) prefetch<2>(p, format, from + (kCount + i) * stride);
      square[i] = i < cols ? format.gather(p.from.data, from + i * stride, rows, step) : Vec{};
    }
    Out::transpose(square);
    WAVEMM_UNROLL for (int i = 0; i < kCount; ++i) {
      if (i >= rows) break;
      put(p, to + i * row_stride(p), square[i]);
    }
  }

  template <int Locality>
  WAVEMM_INLINE static void prefetch(const Packing& p, const Format& format, Index offset) {
    Simd<Isa, std::uint8_t>::template prefetch<Locality>(
        static_cast<const std::uint8_t*>(p.from.data), offset * format.bits >> 3);
  }

  WAVEMM_INLINE static Index row_stride(const Packing& p) {
    return (kParts == 2 && p.is_b ? 2 : 1) * kParts * p.panel_cols;
  }

  /// A row of a complex B is followed by i times itself, which A's imaginary parts will multiply.
  /// That makes the product a real one (BLIS's 1m method).
  WAVEMM_INLINE static void put(const Packing& p, Sum* to, Vec v) {
    if constexpr (kParts == 2) {
      if (p.is_b) {
        if (p.factors.conjugates_b) v = Format::conjugate(v);
        Out::store(to + kParts * p.panel_cols, Format::times_i(p.factors.conjugates_a ? -v : v));
      }
    }
    Out::store(to, v);
  }
};

}  // namespace wavemm::cpu
