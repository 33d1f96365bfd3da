// The micro-kernel: a tile of D in registers gains one outer product for each step along k.
#pragma once

#include "cpu/isa/simd.hpp"

namespace wavemm::cpu {

/// Element is the type of B. There is a tile for every edge size, so no row is ever padded.
template <class Isa, class Element>
class MicroKernel {
  using In = Simd<Isa, Element>;
  using Sum = In::Sum;
  using Stored = In::Stored;
  using Sums = Simd<Isa, Sum>;
  using Vec = In::Vec;
  static constexpr int kLanes = In::kLanes;
  static constexpr int kMaxVectors = Isa::kRegisters / 8;
  static constexpr int kMaxRows = 8;
  /// Their B is always packed, and so padded. The ragged tiles then serve whole ones as quickly.
  static constexpr bool kIntegers = std::is_integral_v<Sum>;

  /// Three quarters of the registers hold sums.
  static constexpr int most_rows(Index vectors) { return vectors == kMaxVectors ? 6 : kMaxRows; }

 public:
  static constexpr int kPanelRows = most_rows(kMaxVectors);
  static constexpr int kPanelCols = kMaxVectors * kLanes;

  /// A few rows of A at a time meet every panel of B, which streams from the second-level cache.
  static void multiply_packed(const Block& block) {
    const Index step = most_rows(vectors_for(In::min(block.n, kPanelCols)));
    const Index ahead = kStepsAhead * block.b.row_stride;
    const Index panels = (block.n + kPanelCols - 1) / kPanelCols;
    const Index a_share = block.prefetches && block.a.col_stride == 1 ? block.k / panels + 1 : 0;
    // A shallow tile ends before its own part of D could arrive.
    const Index d_ahead = block.k < kShallow ? 2 * kPanelCols : 0;
    for (Index row = 0, rows = 0; row < block.m; row += rows) {
      rows = next_size(block.m - row, step);
      for (Index panel = 0; panel < panels; ++panel) {
        const Index col = panel * kPanelCols;
        const Index cols = In::min(block.n - col, kPanelCols);
        if (block.prefetches) {
          prefetch(block.d, row, col + d_ahead, rows, cols);
          prefetch(block.a, row + rows, panel * a_share, step, a_share);
        }
        const Stored* b = In::at(block.b, 0, 0) + panel * block.b_panel_stride;
        tile_for(rows, cols)(block, b, row, col, cols, ahead);
      }
    }
  }

  /// Each panel of B meets every row of A, so B comes from memory once.
  static void multiply_rows(const Block& block) {
    for (Index col = 0, cols = 0; col < block.n; col += cols) {
      const Index vectors = next_size(vectors_for(block.n - col), kMaxVectors);
      cols = In::min(block.n - col, vectors * kLanes);
      const Stored* b = static_cast<Stored*>(block.b.data) + col;
      const Index ahead = block.prefetches ? ahead_of(block, col) : 0;
      for (Index row = 0, rows = 0; row < block.m; row += rows) {
        rows = next_size(block.m - row, most_rows(vectors));
        tile_for(rows, cols)(block, b, row, col, cols, ahead);
      }
    }
  }

 private:
  static constexpr Index kStepsAhead = 8;
  static constexpr Index kShallow = 32;

  /// Computes the tile at (row, col), prefetching B `ahead` elements past where it reads.
  using Tile = void (*)(const Block& block, const Stored* b, Index row, Index col, Index cols,
                        Index ahead);

  static constexpr Index vectors_for(Index cols) {
    return static_cast<Index>(static_cast<std::uint64_t>(cols + kLanes - 1) / kLanes);
  }

  /// Along the rows of a wide B, where the next block along k follows the last column.
  static Index ahead_of(const Block& block, Index col) {
    constexpr Index kColsAhead = 8 * In::kLineElements;
    if (block.n <= kColsAhead) return 4 * kStepsAhead * block.b.row_stride;
    return col + kColsAhead < block.n ? kColsAhead
                                      : kColsAhead + block.k * block.b.row_stride - block.n;
  }

  /// The last two tiles share what is left: a thin one has too few sums to hide latency.
  static Index next_size(Index left, Index step) {
    if (left <= step) return left;
    return left < 2 * step ? (left + 1) >> 1 : step;
  }

  WAVEMM_INLINE static void prefetch(const Matrix& matrix, Index row, Index col, Index rows,
                                     Index cols) {
    for (Index i = row; i < row + rows; ++i) {
      for (Index j = col; j < col + cols; j += Sums::kLineElements) {
        Sums::template prefetch<2>(Sums::at(matrix, 0, 0), i * matrix.row_stride + j);
      }
    }
  }

  template <int Rows, int Vectors, bool Ragged>
  static void tile(const Block& block, const Stored* b, Index row, Index col, Index cols,
                   Index ahead) {
    const Index last_lanes = cols - Index{Vectors - 1} * kLanes;
    const Sum* a = Sums::at(block.a, row, 0);
    const Index a_row = block.a.row_stride;
    const Index a_step = block.a.col_stride;
    const Index b_step = block.b.row_stride;

    Vec sums[Rows][Vectors];
    WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
      WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) sums[i][j] = Vec{};
    }
    Index steps = block.k;
    do {
      Vec b_row[Vectors];
      WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) {
        if (j * kLanes % In::kLineElements == 0) In::prefetch(b, ahead + j * kLanes);
        b_row[j] = Ragged && !kIntegers && j == Vectors - 1
                       ? In::load_part(b + j * kLanes, last_lanes)
                       : In::load(b + j * kLanes);
      }
      WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
        const Vec a_value = Sums::broadcast(a[i * a_row]);
        WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) {
          if constexpr (kIntegers) {
            sums[i][j] = Isa::add_pairs(a_value, b_row[j], sums[i][j]);
          } else {
            sums[i][j] = Isa::fma(a_value, b_row[j], sums[i][j]);
          }
        }
      }
      a += a_step;
      b += b_step;
    } while (--steps != 0);

    write<Ragged>(block, row, col, last_lanes, sums);
  }

  /// Reads all of C before writing D: a masked load just after a masked store near it would stall.
  template <bool Ragged, int Rows, int Vectors>
  WAVEMM_INLINE static void write(const Block& block, Index row, Index col, Index last_lanes,
                                  Vec (&sums)[Rows][Vectors]) {
    const Vec alpha = Sums::scalar(block.alpha);
    WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
      WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) sums[i][j] *= alpha;
    }
    if (block.c.data != nullptr) {
      const Vec beta = Sums::scalar(block.beta);
      WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
        const Sum* c = Sums::at(block.c, row + i, 0) + col;
        WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) {
          const Vec old = Ragged && j == Vectors - 1 ? Sums::load_part(c + j * kLanes, last_lanes)
                                                     : Sums::load(c + j * kLanes);
          sums[i][j] = Sums::fma(beta, old, sums[i][j]);
        }
      }
    }
    const Matrix to = block.d;
    WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
      Sum* d = Sums::at(to, row + i, 0) + col;
      WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) {
        if (Ragged && j == Vectors - 1) {
          Sums::store_part(d + j * kLanes, sums[i][j], last_lanes);
        } else {
          Sums::store(d + j * kLanes, sums[i][j]);
        }
      }
    }
  }

  /// Slots count rows fastest, then vectors, then whether the last vector is ragged.
  template <int Slot>
  static constexpr Tile tile_in_slot() {
    constexpr int rows = Slot % kMaxRows + 1;
    constexpr int vectors = Slot / kMaxRows % kMaxVectors + 1;
    if constexpr (rows <= most_rows(vectors)) {
      return tile<rows, vectors, (kIntegers || Slot >= kMaxRows * kMaxVectors)>;
    } else {
      return nullptr;
    }
  }

  template <int... Slot>
  WAVEMM_INLINE static Tile look_up(Index slot, std::integer_sequence<int, Slot...> /*slots*/) {
    static constexpr Tile kTiles[] = {tile_in_slot<Slot>()...};
    return kTiles[slot];
  }

  WAVEMM_INLINE static Tile tile_for(Index rows, Index cols) {
    const Index ragged = (cols & (kLanes - 1)) != 0 ? kMaxVectors : 0;
    return look_up((ragged + vectors_for(cols) - 1) * kMaxRows + rows - 1,
                   std::make_integer_sequence<int, 2 * kMaxVectors * kMaxRows>{});
  }
};

}  // namespace wavemm::cpu
