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
    // A brief tile ends before its own part of D could arrive, and a brief row of them before the
    // next rows of A.
    const bool is_brief = block.k * vectors_for(block.n) < kBriefSteps;
    const Index rows_ahead = is_brief ? 3 * step : 0;
    const Index d_ahead = block.k < kShallow && !is_brief ? 2 * kPanelCols : 0;
    const bool reads_c_apart = block.c.data != nullptr && block.c.data != block.d.data;
    for (Index row = 0, rows = 0; row < block.m; row += rows) {
      rows = next_size(block.m - row, step);
      if constexpr (kBytes) find_starts(block, row, rows);
      for (Index panel = 0; panel < panels; ++panel) {
        const Index col = panel * kPanelCols;
        const Index cols = In::min(block.n - col, kPanelCols);
        if (block.prefetches) {
          prefetch(block.d, row + rows_ahead, col + d_ahead, rows, cols);
          if (reads_c_apart) prefetch(block.c, row + rows_ahead, col + d_ahead, rows, cols);
          prefetch(block.a, row + rows + rows_ahead, panel * a_share, step, a_share);
        }
        const Stored* b = In::at(block.b, 0, 0) + panel * block.b_panel_stride;
        const RowRange one{static_cast<int>(row)};
        if (is_narrow(cols)) {
          tiles_of_kind(kNarrow, cols)[rows - 1](block, b, one, col, cols,
                                                 streams_a ? rows + rows_ahead : 0);
        } else {
          tiles_for(cols)[rows - 1](block, b, one, col, cols, ahead);
        }
      }
    }
  }

  /// Each panel of B meets every row of A, so B comes from memory once.
  static void multiply_rows(const Block& block) {
    if (block.n > kPanelCols || block.prefetches) return multiply_panels(block);
    const Stored* b = In::at(block.b, 0, 0);
    if (block.m > most_rows(vectors_for(block.n))) {
      return multiply_panel(block, b, {0, static_cast<int>(block.m)}, 0, block.n, 0);
    }
    tiles_for(block.n)[block.m - 1](block, b, {}, 0, block.n, 0);
  }

 private:
  /// A plan's tiles fit these, and the pair fits one register.
  struct RowRange {
    int first = 0, end = 0;
  };

  [[gnu::noinline]] static void multiply_panels(const Block& block) {
    // A cached B is cheaper to read again than the pages of a tall D are to find again.
    constexpr int kStrip = 48;
    const auto m = static_cast<int>(block.m);
    for (RowRange rows; rows.first < m; rows.first = rows.end) {
      rows.end = block.prefetches || m - rows.first < 2 * kStrip ? m : rows.first + kStrip;
      for (Index col = 0, cols = 0; col < block.n; col += cols) {
        const Index vectors = next_size(vectors_for(block.n - col), kMaxVectors);
        cols = In::min(block.n - col, vectors * kLanes);
        const Index ahead = block.prefetches ? ahead_of(block, col) : 0;
        multiply_panel(block, In::at(block.b, 0, 0) + col, rows, col, cols, ahead);
      }
    }
  }

  [[gnu::noinline]] static void multiply_panel(const Block& block, const Stored* b, RowRange rows,
                                               Index col, Index cols, Index ahead) {
    const int step = most_rows(vectors_for(cols));
    const unsigned all = rows.end - rows.first;
    int left = static_cast<int>(step == kMaxRows ? all % kMaxRows : all % kPanelRows);
    if (left > 0 && 2 * left < step && all > static_cast<unsigned>(step)) left += step;
    const Tile* by_height = tiles_for(cols);
    if (left == 0) return by_height[step - 1](block, b, rows, col, cols, ahead);
    if (rows.first < rows.end - left)
      by_height[step - 1](block, b, {rows.first, rows.end - left}, col, cols, ahead);
    if (left > step) {
      by_height[(left - 1) / 2](block, b, {rows.end - left}, col, cols, ahead);
      left /= 2;
    }
    by_height[left - 1](block, b, {rows.end - left}, col, cols, ahead);
  }

  static constexpr Index kStepsAhead = 8;
  static constexpr Index kShallow = 32, kBriefSteps = 256;
  static constexpr int kRagged = 1, kNarrow = 2;

  /// Computes the tile at (rows.first, col), and if it has the full height, those below it down to
  /// rows.end. Prefetches B `ahead` elements past where it reads, unless that is 0.
  using Tile = void (*)(const Block& block, const Stored* b, RowRange rows, Index col, Index cols,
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

  /// An element of A that meets one vector alone is best left for the instruction to load.
  template <bool Alone>
  WAVEMM_INLINE static Vec multiply_add(const Sum* a, Index index, Vec b, Vec sums) {
    if constexpr (Alone &&
                  requires { Dot::add(StoredWord{a, index}, typename Words::Vec{}, sums); }) {
      return Dot::add(StoredWord{a, index}, reinterpret_cast<Words::Vec>(b), sums);
    } else if constexpr (kGrouped) {
      std::uint32_t group;
      __builtin_memcpy(&group, static_cast<const void*>(a + index), sizeof(group));
      return Dot::add(Words::broadcast(group), reinterpret_cast<Words::Vec>(b), sums);
    } else {
      return Isa::fma(Sums::broadcast(a[index]), b, sums);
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
        sums[i][j] = multiply_add<Vectors == 1>(walk.a, i * walk.a_row, b_row[j], sums[i][j]);
      }
    }
    walk.a += walk.a_step;
    walk.b += walk.b_step;
  }

  template <bool Masked, bool Prefetches, int Rows, int Vectors>
  WAVEMM_INLINE static void sum(Walk walk, Index steps, Index last_lanes, Index ahead,
                                Vec (&sums)[Rows][Vectors]) {
    do {
      WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) {
        if (Prefetches && j * kLanes % In::kLineElements == 0)
          In::prefetch(walk.b, ahead + j * kLanes);
      }
      step<Masked>(walk, last_lanes, sums);
    } while (--steps != 0);
  }

  template <int Rows, int Vectors, bool Ragged>
  static void tile(const Block& block, const Stored* b, RowRange rows, Index col, Index cols,
                   Index ahead) {
    Index row = rows.first;
    constexpr bool kRepeats = !kGrouped && Rows == most_rows(Vectors);
    const Index last_lanes = cols - Index{Vectors - 1} * kLanes;
    do {
      const Walk walk = walk_from(block, b, row);
      Vec sums[Rows][Vectors];
      WAVEMM_UNROLL for (int i = 0; i < Rows; ++i) {
        WAVEMM_UNROLL for (int j = 0; j < Vectors; ++j) sums[i][j] = start(block, i);
      }
      if (!kGrouped && ahead == 0) {
        sum<Ragged, false>(walk, block.k, last_lanes, 0, sums);
      } else {
        sum<Ragged && !kGrouped, true>(walk, block.k, last_lanes, ahead, sums);
      }
      write<Ragged>(block, row, col, last_lanes, sums);
    } while (kRepeats && (row += Rows) < rows.end);
  }

  /// For a packed B of a vector or two. A is then what comes from memory, and `ahead` counts its
  /// rows. With one vector, even and odd steps have their own sums, to hide their latency.
  template <int Rows, int Vectors>
  static void narrow_tile(const Block& block, const Stored* b, RowRange rows, Index col, Index cols,
                          Index ahead) {
    const Index row = rows.first;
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
    // A branch here would make GCC spill the sums of the dot products, which are in assembly.
    if (kGrouped || block.alpha != 1) {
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
  WAVEMM_INLINE static const Tile* all_tiles(std::integer_sequence<int, Slot...> /*slots*/) {
    static constexpr Tile kTiles[] = {tile_in_slot<Slot>()...};
    return kTiles;
  }

  /// By their height, from 1.
  WAVEMM_INLINE static const Tile* tiles_of_kind(Index kind, Index cols) {
    return all_tiles(std::make_integer_sequence<int, 3 * kMaxVectors * kMaxRows>{}) +
           (kind * kMaxVectors + vectors_for(cols) - 1) * kMaxRows;
  }

  WAVEMM_INLINE static const Tile* tiles_for(Index cols) {
    return tiles_of_kind((cols & (kLanes - 1)) != 0 ? kRagged : 0, cols);
  }
};

}  // namespace wavemm::cpu
