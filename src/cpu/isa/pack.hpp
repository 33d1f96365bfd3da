// The packing routine: any type and strides in, panels that the micro-kernel reads out.
#pragma once

#include "cpu/isa/simd.hpp"

namespace wavemm::cpu {

template <class Isa, class Element>
class Packer {
 public:
  static void pack(const Packing& packing) {
    if (packing.from.row_stride == 1 && packing.from.col_stride != 1) {
      transpose(packing);
    } else {
      copy(packing);
    }
  }

 private:
  using In = Simd<Isa, Element>;
  using Sum = In::Sum;
  using Vec = In::Vec;
  using Out = Simd<Isa, Sum>;
  static constexpr int kLanes = In::kLanes;
  static constexpr Index kRowsAhead = 4;

  static void copy(const Packing& packing) {
    const Packing p = packing;  // Stores cannot alias a copy.
    for (Index row = 0; row < p.rows; ++row) {
      Sum* to = static_cast<Sum*>(p.to) + row * p.panel_cols;
      for (Index first = 0; first < p.cols; first += p.panel_cols, to += p.panel_stride) {
        const Index cols = In::min(p.panel_cols, p.cols - first);
        for (Index col = 0; col < cols; col += kLanes) {
          const auto* from = In::at(p.from, row, first + col);
          In::prefetch(from, kRowsAhead * p.from.row_stride);
          Out::store(to + col, In::gather(from, cols - col, p.from.col_stride));
        }
      }
    }
  }

  static void transpose(const Packing& packing) {
    const Packing p = packing;  // Stores cannot alias a copy.
    Sum* panel = static_cast<Sum*>(p.to);
    for (Index first = 0; first < p.cols; first += p.panel_cols, panel += p.panel_stride) {
      const Index cols = In::min(p.panel_cols, p.cols - first);
      for (Index col = 0; col < cols; col += kLanes) {
        for (Index row = 0; row < p.rows; row += kLanes) {
          const auto* from = In::at(p.from, row, first + col);
          Sum* to = panel + row * p.panel_cols + col;
          if (p.rows - row >= kLanes && cols - col >= kLanes) {
            transpose_square<false>(p, from, to, kLanes, kLanes);
          } else {
            transpose_square<true>(p, from, to, In::min(p.rows - row, kLanes), cols - col);
          }
        }
      }
    }
  }

  template <bool Ragged>
  WAVEMM_INLINE static void transpose_square(const Packing& p, const In::Stored* from, Sum* to,
                                             Index rows, Index cols) {
    const Index stride = p.from.col_stride;
    Vec square[kLanes];
    WAVEMM_UNROLL for (int i = 0; i < kLanes; ++i) {
      if constexpr (Ragged) {
        square[i] = i < cols ? In::load_part(from + i * stride, rows) : Vec{};
      } else {
        In::template prefetch<2>(from, (kLanes + i) * stride);
        square[i] = In::load(from + i * stride);
      }
    }
    In::transpose(square);
    WAVEMM_UNROLL for (int i = 0; i < kLanes; ++i) {
      if (i >= rows) break;
      Out::store(to + i * p.panel_cols, square[i]);
    }
  }
};

}  // namespace wavemm::cpu
