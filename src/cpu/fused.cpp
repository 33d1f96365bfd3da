#include "cpu/fused.hpp"

#include <algorithm>
#include <array>

#include "cpu/fused_rows.hpp"
#include "cpu/loop_nest.hpp"
#include "cpu/pool.hpp"
#include "cpu/scratch.hpp"
#include "cpu/weights.hpp"

namespace wavemm::cpu {
namespace {

/// A task's part of D, and the k that it multiplies at a time.
struct Tile {
  Index rows, cols, depth;
  bool reads_weights_in_place = false;
};

/// It does not depend on the threads, so neither does the order of a sum.
Tile tile_of(const Machine& machine, const Problem& p) {
  constexpr Index kEnoughTasks = 12, kTall = 512, kShort = 128, kDepthOfWeights = 1024,
                  kRowUnit = 48;
  // Few rows use each weight as soon as it is converted, and long columns stream best from memory.
  constexpr Index kFewRows = 8, kFewCols = 12, kLong = 8192;
  if (reads_weights_in_place(machine, p))
    return {p.m, std::min(p.n, kMostColsInPlace), std::min(p.k, kLong), true};
  if (p.has_integer_weights() && p.m <= kFewRows && p.b.row_stride == 1 && !p.fused().invariant)
    return {p.m, std::min(p.n, kFewCols), std::min(p.k, kLong)};
  // Each row of tiles packs B again, so tiles are tall unless that leaves too few.
  const Index across = p.batches * ceil_div(p.n, FusedRows::kMostCols);
  const Index down =
      std::clamp(ceil_div(kEnoughTasks, across), ceil_div(p.m, kTall), ceil_div(p.m, kShort));
  const Index depth = p.has_integer_weights() ? kDepthOfWeights : p.fused().k_block();
  return {std::min(p.m, round_up(ceil_div(p.m, down), kRowUnit)),
          std::min(p.n, FusedRows::kMostCols), std::min(p.k, depth)};
}

Type real_of(const Problem& p) {
  return p.d.type == Type::i32 || is_complex(p.d.type) || p.d.type == Type::f64 ? p.d.type
                                                                                : Type::f32;
}

/// Where a task keeps its matrices.
struct Buffers {
  Buffers(const Problem& p, const Tile& tile)
      : sums(round_up(tile.rows * tile.cols * bytes_of(real_of(p)), kCacheLineBytes)),
        unscaled(p.fused().gated() ? 2 * sums : sums),
        weights(unscaled + (p.scales_blocks() ? sums : 0)),
        end(weights + (p.has_integer_weights() && !tile.reads_weights_in_place
                           ? tile.cols * tile.depth * bytes_of(p.a.type)
                           : 0)) {}

  Index sums;  ///< The size of one matrix of them. A gated product has two.
  Index unscaled, weights, end;
};

class Tiles final : public Job {
 public:
  Tiles(const Machine& machine, const Problem& problem, const Plan& plan)
      : machine_(machine),
        p_(problem),
        plan_(plan),
        tile_(tile_of(machine, problem)),
        rows_(machine, problem),
        across_(ceil_div(p_.n, tile_.cols)),
        down_(ceil_div(p_.m, tile_.rows)) {
    plan_.threads = 1;
    tasks = p_.batches * down_ * across_;
  }

  void run(Index first, Index last, std::byte* /*scratch*/) const noexcept override {
    std::byte* memory = thread_scratch(Buffers(p_, tile_).end, Purpose::sums);
    for (Index task = first; task < last; ++task) {
      const Index row = task / across_ % down_ * tile_.rows, col = task % across_ * tile_.cols;
      const Part part{
          task / across_ / down_,          row, col, 1, std::min(tile_.rows, p_.m - row),
          std::min(tile_.cols, p_.n - col)};
      memory != nullptr ? run(part, tile_, memory) : run_without_heap(part);
    }
  }

 private:
  [[gnu::cold, gnu::noinline]] void run_without_heap(const Part& part) const {
    constexpr Index kRows = 8, kCols = 16, kDepth = 128;
    const Tile small{kRows, kCols, p_.has_integer_weights() ? std::min(p_.k, kDepth) : tile_.depth};
    alignas(kCacheLineBytes) std::array<std::byte, (3 * kRows + kDepth) * kCols * 16> memory;
    for (Index row = 0; row < part.rows; row += kRows) {
      for (Index col = 0; col < part.cols; col += kCols) {
        run({part.batch, part.row + row, part.col + col, 1, std::min(kRows, part.rows - row),
             std::min(kCols, part.cols - col)},
            small, memory.data());
      }
    }
  }

  void run(const Part& part, const Tile& tile, std::byte* memory) const {
    const Buffers buffers(p_, tile);
    sum(part, tile, memory, memory);
    if (const Index up_offset = p_.fused().up_offset; up_offset != 0) {
      Part right = part;
      right.col += up_offset;
      sum(right, tile, memory, memory + buffers.sums);
    }
    rows_.finish(part, memory, memory + buffers.sums, part.cols);
  }

  /// Leaves a part of A * B in packed rows, with the scales that change along k.
  void sum(const Part& part, const Tile& tile, std::byte* memory, std::byte* sums) const {
    if (tile.reads_weights_in_place) return multiply_weights(machine_, p_, part, sums);
    const Buffers buffers(p_, tile);
    const bool scales = p_.scales_blocks();
    const Operand d{scales ? memory + buffers.unscaled : sums, real_of(p_), part.cols, 1};
    Index k = 0;
    do {
      Problem product{part.rows,
                      part.cols,
                      std::min(tile.depth, p_.k - k),
                      1,
                      matrix_at(p_.a, part.batch, part.row, k),
                      matrix_at(p_.b, part.batch, k, part.col),
                      {.type = d.type},
                      d};
      if (p_.has_integer_weights())
        product.b = dequantize(machine_, p_, {part.batch, k, part.col, 1, product.k, part.cols},
                               memory + buffers.weights);
      if (k > 0 && !scales) {
        product.c = d;
        product.beta = 1;
      }
      (p_.fused().invariant ? multiply_as_given : multiply)(machine_, product, plan_);
      if (scales)
        rows_.add_scaled(part, k, static_cast<const float*>(d.data),
                         reinterpret_cast<float*>(sums));
    } while ((k += tile.depth) < p_.k);
  }

  const Machine& machine_;
  const Problem& p_;
  Plan plan_;
  Tile tile_;
  FusedRows rows_;
  Index across_, down_;
};

void run_tiles(const Machine& machine, const Problem& problem, const Plan& plan) {
  if (problem.empty()) return;
  const Tiles tiles(machine, problem, plan);
  if (plan.threads > 1 && tiles.tasks > 1)
    return Pool::shared(machine.threads).run(tiles, plan.threads, nullptr);
  tiles.run(0, tiles.tasks, nullptr);
}

}  // namespace

Problem tile_product(const Machine& machine, const Problem& fused) {
  const Problem p = typical_group(fused);
  const Tile tile = tile_of(machine, p);
  const Type real = real_of(p);
  return {tile.rows,
          tile.cols,
          tile.depth,
          1,
          p.a,
          p.has_integer_weights() ? Operand{nullptr, p.a.type, 1, tile.depth} : p.b,
          {.type = real},
          {nullptr, real, tile.cols, 1}};
}

void multiply_fused(const Machine& machine, const Problem& p, const Plan& plan) {
  const Fusion& fusion = p.fused();
  if (!fusion.grouped()) return run_tiles(machine, p, plan);
  const bool along_m = fusion.grouping == WAVEMM_GROUPS_ALONG_M;
  for (Index group = 0, begin = 0, end = 0; group < p.batches; ++group, begin = end) {
    end = std::clamp<Index>(fusion.ends[group], begin, along_m ? p.m : p.k);
    Problem one = part_of(p, {group, along_m ? begin : 0, 0, 1, along_m ? end - begin : p.m, p.n});
    if (!along_m) {
      one.k = end - begin;
      one.a = one.a.from(0, 0, begin);
      one.b = one.b.from(0, begin, 0);
    }
    run_tiles(machine, one, plan);
  }
}

}  // namespace wavemm::cpu
