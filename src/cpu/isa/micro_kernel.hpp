// The micro-kernel: a tile of D in registers gains one outer product for each step along k.
#pragma once

#include "cpu/isa/simd.hpp"

namespace wavemm::cpu {

/// Element is the type of B, or with a Dot from groups.hpp, that of the sums. There is a tile for
/// every edge size, so no row is ever padded.
template <class Isa, class Element, class Dot = void>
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
  static constexpr bool kGrouped = !std::is_void_v<Dot>;
  static constexpr bool kBytes = requires { requires Dot::kGroup == 4; };
  using Words = Simd<Isa, std::uint32_t>;

  /// Three quarters of the registers hold sums.
  static constexpr int most_rows(Index vectors) { return vectors == kMaxVectors ? 6 : kMaxRows; }

 public:
  static constexpr int kPanelRows = most_rows(kMaxVectors);
  static constexpr int kPanelCols = kMaxVectors * kLanes;

  /// A few rows of A at a time meet every panel of B, which streams from the second-level cache.
  static void multiply_packed(const Block& given) {
    std::conditional_t<kBytes, StartedBlock, const Block&> block{given};
    const Index step = most_rows(vectors_for(In::min(block.n, kPanelCols)));
    const Index ahead = kStepsAhead * block.b.row_stride;
    const Index panels = (block.n + kPanelCols - 1) / kPanelCols;
    // A narrow tile asks for the next rows of A itself.
    const bool streams_a = block.prefetches && block.a.col_stride == 1;
    const Index a_share = streams_a && !is_narrow(block.n) ? block.k / panels + 1 : 0;
    // A shallow tile ends before its own part of D could arrive.
    const Index d_ahead = block.k < kShallow ? 2 * kPanelCols : 0;
    for (Index row = 0, rows = 0; row < block.m; row += rows) {
      rows = next_size(block.m - row, step);
      if constexpr (kBytes) find_starts(block, row, rows);
      for (Index panel = 0; panel < panels; ++panel) {
        const Index col = panel * kPanelCols;
        const Index cols = In::min(block.n - col, kPanelCols);
        if (block.prefetches) {
          prefetch(block.d, row, col + d_ahead, rows, cols);
          prefetch(block.a, row + rows, panel * a_share, step, a_share);
        }
        const Stored* b = In::at(block.b, 0, 0) + panel * block.b_panel_stride;
        if (is_narrow(cols)) {
          tile_of_kind(kNarrow, rows, cols)(block, b, row, col, cols, streams_a ? rows : 0);
        } else {
          tile_for(rows, cols)(block, b, row, col, cols, ahead);
        }
      }
    }
  }

  /// Each panel of B meets every row of A, so B comes from memory once.
  static void multiply_rows(const Block& block) {
    if (block.n > kPanelCols || block.m > most_rows(vectors_for(block.n)) || block.prefetches) {
      return multiply_panels(block);
    }
    tile_for(block.m, block.n)(block, In::at(block.b, 0, 0), 0, 0, block.n, 0);
  }

 private:
  [[gnu::noinline]] static void multiply_panels(const Block& block) {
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

  static constexpr Index kStepsAhead = 8;
  static constexpr Index kShallow = 32;
  static constexpr int kRagged = 1, kNarrow = 2;

  /// Computes the tile at (row, col), prefetching B `ahead` elements past where it reads, if any.
  using Tile = void (*)(const Block& block, const Stored* b, Index row, Index col, Index cols,
                        Index ahead);

  struct StartedBlock : Block {
    std::uint32_t starts[kMaxRows + kLanes] = {};  ///< Of the sums of each row of the tile.
  };

  /// Takes back what packing added to each byte of B: 128 times the sum of A's row, either way.
  static void find_starts(StartedBlock& block, Index row, Index rows) {
    if (!Dot::flips_b(block.factors)) return;
    Vec totals[kMaxRows] = {};
    for (Index p = 0; p < block.k; p += kLanes) {
      WAVEMM_UNROLL for (int i = 0; i < kMaxRows; ++i) {
        const Sum* a = Sums::at(block.a, row + In::min(i, rows - 1), 0) + p;
        totals[i] = Dot::add(Sums::gather(a, block.k - p), Sums::broadcast(0x01010101), totals[i]);
      }
    }
    Sums::template add_lanes<kMaxRows>(totals);
    WAVEMM_UNROLL for (int i = 0; i < kMaxRows; i += kLanes) {
      const Vec added = totals[i / kLanes] << 7;
      Sums::store(block.starts + i, block.factors.signed_b ? -added : added);
    }
  }

  WAVEMM_INLINE static Vec start(const Block& block, int row) {
    if constexpr (kBytes) {
      return Sums::broadcast(static_cast<const StartedBlock&>(block).starts[row]);
    } else {
      return Vec{};
    }
  }

  WAVEMM_INLINE static Vec multiply_add(const Sum* a, Vec b, Vec sums) {
    if constexpr (kGrouped) {
      std::uint32_t group;
      __builtin_memcpy(&group, static_cast<const void*>(a), sizeof(group));
      return Dot::add(Words::broadcast(group), reinterpret_cast<Words::Vec>(b), sums);
    } else {
      return Isa::fma(Sums::broadcast(*a), b, sums);
    }
  }

  static constexpr bool is_narrow(Index cols) { return kMaxVectors == 4 && cols <= 2 * kLanes; }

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

  /// Where a tile is along k.
  struct Walk {
    const Sum* a;
    const Stored* b;
    Index a_row, a_step, b_step;
  };

  WAVEMM_INLINE static Walk walk_from(const Block& block, const Stored* b, Index row) {
    return {Sums::at(block.a, row, 0), b, block.a.row_stride, block.a.col_stride,
            block.b.row_stride};
  }

  template <bool Masked, int Rows, int Vectors>
  WAVEMM_INLINE static void step(Walk& walk, Index last_lanes, Vec (&sums)[Rows][Vectors]) {
    Vec b_row[Vectors];
    WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) {
      b_row[j] = Masked && j == Vectors - 1 ? In::load_part(walk.b + j * kLanes, last_lanes)
                                            : In::load(walk.b + j * kLanes);
    }
    WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
      WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) {
        sums[i][j] = multiply_add(walk.a + i * walk.a_row, b_row[j], sums[i][j]);
      }
    }
    walk.a += walk.a_step;
    walk.b += walk.b_step;
  }

  template <int Rows, int Vectors, bool Ragged>
  static void tile(const Block& block, const Stored* b, Index row, Index col, Index cols,
                   Index ahead) {
    const Index last_lanes = cols - Index{Vectors - 1} * kLanes;
    Walk walk = walk_from(block, b, row);
    Vec sums[Rows][Vectors];
    WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
      WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) sums[i][j] = start(block, i);
    }
    Index steps = block.k;
    if (!kGrouped && ahead == 0) {
      do step<Ragged>(walk, last_lanes, sums);
      while (--steps != 0);
    } else {
      do {
        WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) {
          if (j * kLanes % In::kLineElements == 0) In::prefetch(walk.b, ahead + j * kLanes);
        }
        step<Ragged && !kGrouped>(walk, last_lanes, sums);
      } while (--steps != 0);
    }
    write<Ragged>(block, row, col, last_lanes, sums);
  }

  /// For a packed B of a vector or two. A is then what comes from memory, and `ahead` counts its
  /// rows. With one vector, even and odd steps have their own sums, to hide their latency.
  template <int Rows, int Vectors>
  static void narrow_tile(const Block& block, const Stored* b, Index row, Index col, Index cols,
                          Index ahead) {
    Walk walk = walk_from(block, b, row);
    Vec sums[Rows][Vectors], odd_sums[Rows][Vectors];
    WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
      WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) {
        sums[i][j] = start(block, i);
        odd_sums[i][j] = Vec{};
      }
    }
    Index steps = block.k;
    for (; steps >= Sums::kLineElements; steps -= Sums::kLineElements) {
      WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
        Sums::template prefetch<2>(walk.a, (ahead + i) * walk.a_row);
      }
      _Pragma("GCC unroll 1") for (int p = 0; p < Sums::kLineElements; p += 2) {
        step<false>(walk, 0, sums);
        step<false>(walk, 0, Vectors == 1 ? odd_sums : sums);
      }
    }
    for (; steps > 0; --steps) step<false>(walk, 0, sums);
    if constexpr (Vectors == 1) {
      WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) sums[i][0] += odd_sums[i][0];
    }
    write<true>(block, row, col, cols - Index{Vectors - 1} * kLanes, sums);
  }

  /// Reads all of C before writing D: a masked load just after a masked store near it would stall.
  template <bool Ragged, int Rows, int Vectors>
  WAVEMM_INLINE static void write(const Block& block, Index row, Index col, Index last_lanes,
                                  Vec (&sums)[Rows][Vectors]) {
    if (block.alpha != 1) {
      const Vec alpha = Sums::scalar(block.alpha);
      WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
        WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) sums[i][j] *= alpha;
      }
    }
    if (block.c.data != nullptr) {
      const Vec beta = Sums::scalar(block.beta);
      const Sum* c = Sums::at(block.c, row, 0) + col;
      WAVEMM_UNROLL for (int i = 0; i < Rows; ++i, c += block.c.row_stride) {
        WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) {
          const Vec old = Ragged && j == Vectors - 1 ? Sums::load_part(c + j * kLanes, last_lanes)
                                                     : Sums::load(c + j * kLanes);
          sums[i][j] = Sums::fma(beta, old, sums[i][j]);
        }
      }
    }
    const Index stride = block.d.row_stride;
    Sum* d = Sums::at(block.d, row, 0) + col;
    WAVEMM_UNROLL for (int i = 0; i < Rows; ++i, d += stride) {
      WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) {
        if (Ragged && j == Vectors - 1) {
          Sums::store_part(d + j * kLanes, sums[i][j], last_lanes);
        } else {
          Sums::store(d + j * kLanes, sums[i][j]);
        }
      }
    }
  }

  /// Slots count rows fastest, then vectors, then the kinds: whole, ragged and narrow.
  template <int Slot>
  static constexpr Tile tile_in_slot() {
    constexpr int rows = Slot % kMaxRows + 1;
    constexpr int vectors = Slot / kMaxRows % kMaxVectors + 1;
    constexpr int kind = Slot / kMaxRows / kMaxVectors;
    constexpr bool narrow = is_narrow(Index{vectors} * kLanes);
    if constexpr (kind == kNarrow && narrow && !std::is_enum_v<Element>) {
      return narrow_tile<rows, vectors>;
    } else if constexpr (kind != kNarrow && rows <= most_rows(vectors) && !(kGrouped && narrow)) {
      return tile<rows, vectors, (kGrouped || kind == kRagged)>;
    } else {
      return nullptr;
    }
  }

  template <int... Slot>
  WAVEMM_INLINE static Tile look_up(Index slot, std::integer_sequence<int, Slot...> /*slots*/) {
    static constexpr Tile kTiles[] = {tile_in_slot<Slot>()...};
    return kTiles[slot];
  }

  WAVEMM_INLINE static Tile tile_of_kind(Index kind, Index rows, Index cols) {
    return look_up((kind * kMaxVectors + vectors_for(cols) - 1) * kMaxRows + rows - 1,
                   std::make_integer_sequence<int, 3 * kMaxVectors * kMaxRows>{});
  }

  WAVEMM_INLINE static Tile tile_for(Index rows, Index cols) {
    return tile_of_kind((cols & (kLanes - 1)) != 0 ? kRagged : 0, rows, cols);
  }
};

}  // namespace wavemm::cpu
