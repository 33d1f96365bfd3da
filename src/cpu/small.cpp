// Blocks change in place and field by field: a wide copy of fields just stored would stall.
#include "cpu/small.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "cpu/route.hpp"
#include "cpu/scratch.hpp"

namespace wavemm::cpu {
namespace {

void transpose(Matrix& x) { std::swap(x.row_stride, x.col_stride); }

void transpose(Block& x) {
  std::swap(x.m, x.n);
  std::swap(x.a.data, x.b.data);
  std::swap(x.a.row_stride, x.b.col_stride);
  std::swap(x.a.col_stride, x.b.row_stride);
  transpose(x.c);
  transpose(x.d);
}

bool can_sum_in_rows(const Block& x) {
  return has_dense_rows(x.d, x.n) && (x.c.data == nullptr || has_dense_rows(x.c, x.n));
}

bool can_sum_in_columns(const Block& x) {
  return has_dense_columns(x.d, x.m) && (x.c.data == nullptr || has_dense_columns(x.c, x.m));
}

struct Cost {
  Index time = 0;      ///< In vector multiply-adds.
  Index elements = 0;  ///< Of scratch.

  Cost operator+(const Cost& other) const { return {time + other.time, elements + other.elements}; }
};

/// Fitted to 4000 random products on Zen 5, with AVX2 and with AVX-512.
struct Costs {
  Index lanes;

  [[nodiscard]] Index vectors(Index count) const {
    return (count + lanes - 1) >> std::countr_zero<std::uint64_t>(lanes);
  }

  [[nodiscard]] Cost copy_unless(bool is_dense, Index rows, Index cols) const {
    constexpr Index kForVector = 6, kForCall = 36;
    if (is_dense) return {};
    return {kForVector * align(rows, lanes) * vectors(cols) + kForCall, rows * align(cols, lanes)};
  }

  [[nodiscard]] Cost along_rows(Index rows, Index cols, Index k, bool sums_in_d) const {
    constexpr Index kToFillPipes = 5, kToStore = 2, kToScatter = 6, kForCall = 17;
    const Index sums = rows * vectors(cols);
    const Cost sum{k * std::max(sums, kToFillPipes) + kToStore * sums};
    return sums_in_d ? sum : sum + Cost{kToScatter * rows * cols + kForCall, sums * lanes};
  }

  [[nodiscard]] Cost along_k(Index m, Index n, Index k) const {
    constexpr Index kTileColumns = 6, kToAddLanes = 4;
    return {(std::min(m, n) + 1) * std::max({m, n, kTileColumns}) * (vectors(k) + kToAddLanes)};
  }
};

}  // namespace

SmallProduct::SmallProduct(const Routines& routines, Index element_bytes, const Block& x)
    : routines_(routines), element_bytes_(element_bytes) {
  const Costs costs{routines.lanes};
  const Cost along_n = costs.along_rows(x.m, x.n, x.k, can_sum_in_rows(x)) +
                       costs.copy_unless(has_dense_rows(x.b, x.n), x.k, x.n);
  const Cost along_m = costs.along_rows(x.n, x.m, x.k, can_sum_in_columns(x)) +
                       costs.copy_unless(has_dense_columns(x.a, x.m), x.k, x.m);
  const Cost along_k = costs.along_k(x.m, x.n, x.k) +
                       costs.copy_unless(has_dense_rows(x.a, x.k), x.m, x.k) +
                       costs.copy_unless(has_dense_columns(x.b, x.k), x.n, x.k);
  along_k_ = along_k.time < std::min(along_n.time, along_m.time);
  transposes_ = along_k_ ? x.m > x.n : along_m.time < along_n.time;
  scratch_elements_ = along_k_      ? along_k.elements
                      : transposes_ ? along_m.elements
                                    : along_n.elements;
}

void SmallProduct::run(Block& x, std::byte* scratch) const {
  if (transposes_) transpose(x);
  const Index depth = kLongestSmallChain * (along_k_ ? routines_.lanes : 1);
  for (; x.k > depth; x.k -= depth) {
    Block first = x;
    first.k = depth;
    run_chain(first, scratch);
    x.a.data = static_cast<std::byte*>(x.a.data) + depth * x.a.col_stride * element_bytes_;
    x.b.data = static_cast<std::byte*>(x.b.data) + depth * x.b.row_stride * element_bytes_;
    x.c = x.d;
    x.beta = 1;
  }
  run_chain(x, scratch);
}

void SmallProduct::run_chain(Block& x, std::byte* scratch) const {
  const auto move_to_scratch = [&](Matrix& matrix, Index rows, Index cols) {
    matrix = {scratch, align(cols, routines_.lanes), 1};
    scratch += rows * matrix.row_stride * element_bytes_;
  };
  const auto make_rows_dense = [&](Matrix& matrix, Index rows, Index cols) {
    if (has_dense_rows(matrix, cols)) return;
    const Matrix from{matrix.data, matrix.row_stride, matrix.col_stride};
    move_to_scratch(matrix, rows, cols);
    routines_.pack({rows, cols, from, matrix.data, matrix.row_stride});
  };

  if (along_k_) {
    make_rows_dense(x.a, x.m, x.k);
    transpose(x.b);
    make_rows_dense(x.b, x.n, x.k);
    transpose(x.b);
    return routines_.multiply_columns(x);
  }
  make_rows_dense(x.b, x.k, x.n);
  if (can_sum_in_rows(x)) return routines_.multiply_rows(x);
  Epilogue epilogue{x.m, x.n, {}, x.c, x.d, std::exchange(x.alpha, 1), x.beta};
  x.c.data = nullptr;
  move_to_scratch(x.d, x.m, x.n);
  routines_.multiply_rows(x);
  epilogue.sums = x.d;
  routines_.finish(epilogue);
}

[[gnu::flatten]] bool multiply_small(const Routines& routines, Index element_bytes, Block& block) {
  const SmallProduct product(routines, element_bytes, block);
  const std::size_t bytes = product.scratch_bytes();
  std::byte* scratch = bytes > 0 ? thread_scratch(bytes) : nullptr;
  if (bytes > 0 && scratch == nullptr) return false;
  product.run(block, scratch);
  return true;
}

}  // namespace wavemm::cpu
