// GEMM and GEMV with Netlib's checks, for every type and interface. Inline, since for a small
// product each call and each copy of the arguments costs as much as the arithmetic.
#pragma once

#include <algorithm>
#include <complex>
#include <wavemm/wavemm.hpp>

#include "blas/engine.hpp"

namespace wavemm::blas {

using cpu::Index;

/// OpenBLAS adds a conjugate with no transpose to Netlib's three.
struct Operation {
  bool valid = false, transposes = false, conjugates = false;
};

/// The arguments of one call, as the caller gave them.
template <class In, class Out = In>
struct Gemm {
  bool row_major;
  Operation op_a, op_b;
  Index m, n, k;
  Out alpha;
  const In* a;
  Index lda;
  const In* b;
  Index ldb;
  Out beta;
  Out* c;
  Index ldc;

  /// The position of the first wrong argument in the Fortran call, or 0.
  [[nodiscard]] int mistake() const {
    const auto too_small = [&](Index ld, bool transposes, Index rows, Index cols) {
      return ld < std::max<Index>(1, transposes != row_major ? cols : rows);
    };
    if (!op_a.valid) return 1;
    if (!op_b.valid) return 2;
    if (m < 0) return 3;
    if (n < 0) return 4;
    if (k < 0) return 5;
    if (too_small(lda, op_a.transposes, m, k)) return 8;
    if (too_small(ldb, op_b.transposes, k, n)) return 10;
    return too_small(ldc, false, m, n) ? 13 : 0;
  }

  [[nodiscard]] bool does_nothing() const {
    return m == 0 || n == 0 || ((alpha == Out{0} || k == 0) && beta == Out{1});
  }

  template <class T>
  [[nodiscard]] View<T> view(T* data, Operation op, Index rows, Index cols, Index ld) const {
    const bool by_rows = op.transposes != row_major;
    return {data,
            rows,
            cols,
            by_rows ? ld : 1,
            by_rows ? 1 : ld,
            1,
            0,
            op.conjugates ? std::uint32_t{WAVEMM_CONJUGATE} : 0};
  }
  [[nodiscard]] View<const In> view_a() const { return view(a, op_a, m, k, lda); }
  [[nodiscard]] View<const In> view_b() const { return view(b, op_b, k, n, ldb); }
  [[nodiscard]] View<Out> view_c() const { return view(c, {}, m, n, ldc); }
};

template <class In, class Out>
void multiply(const View<const In>& a, const View<const In>& b, const View<Out>& c, Out alpha,
              Out beta) {
  multiply({sizeof(wavemm_problem), a, b, c, c, std::real(alpha), std::real(beta), 0, 0,
            std::imag(alpha), std::imag(beta)});
}

/// The most rows, columns and steps of k for which planning would cost more than it could gain.
inline constexpr Index kSmall = 64, kSmallToTranspose = 32;

template <class T>
[[gnu::noinline]] void transpose_and_multiply(const cpu::Routines& routines, cpu::Block& block) {
  alignas(cpu::kCacheLineBytes) T rows[kSmallToTranspose * kSmallToTranspose];
  routines.pack({.rows = block.k,
                 .cols = block.n,
                 .from = block.b,
                 .to = rows,
                 .panel_cols = kSmallToTranspose});
  block.b = {rows, kSmallToTranspose, 1};
  routines.multiply_rows(block);
}

/// C's rows are contiguous. Returns false, having done nothing, if the product is not small.
template <class T>
[[gnu::always_inline]] inline bool multiply_if_small(const View<const T>& a, const View<const T>& b,
                                                     const View<T>& c, T alpha, T beta) {
  const cpu::RoutinesByType* by_type = small_routines.load(std::memory_order_relaxed);
  const Index longest = std::max({c.rows, c.cols, a.cols});
  const bool dots = b.col_stride != 1 && c.rows == 1 && a.col_stride == 1;
  const Index limit = b.col_stride == 1 || dots ? kSmall : kSmallToTranspose;
  if (by_type == nullptr || longest > limit || a.cols == 0 || alpha == 0) return false;

  const cpu::Routines& routines = by_type->of[type_of<T> - 1];
  cpu::Block block{c.rows,
                   c.cols,
                   a.cols,
                   {const_cast<T*>(a.data), a.row_stride, a.col_stride},
                   {const_cast<T*>(b.data), b.row_stride, b.col_stride},
                   {beta != 0 ? c.data : nullptr, c.row_stride, 1},
                   {c.data, c.row_stride, 1},
                   alpha,
                   beta};
  if (b.col_stride == 1) {
    routines.multiply_rows(block);
  } else if (dots) {
    routines.multiply_columns(block);
  } else {
    transpose_and_multiply<T>(routines, block);
  }
  return true;
}

template <class In, class Out>
[[gnu::always_inline]] inline void run(const Gemm<In, Out>& call) {
  if (call.does_nothing()) return;
  if constexpr (std::is_floating_point_v<In>) {
    if (call.row_major
            ? multiply_if_small(call.view_a(), call.view_b(), call.view_c(), call.alpha, call.beta)
            : multiply_if_small(call.view_b().transposed(), call.view_a().transposed(),
                                call.view_c().transposed(), call.alpha, call.beta))
      return;
  }
  multiply(call.view_a(), call.view_b(), call.view_c(), call.alpha, call.beta);
}

template <class T>
struct Gemv {
  bool row_major;
  Operation op;
  Index m, n;
  T alpha;
  const T* a;
  Index lda;
  const T* x;
  Index incx;
  T beta;
  T* y;
  Index incy;

  /// As Gemm's.
  [[nodiscard]] int mistake() const {
    if (!op.valid) return 1;
    if (m < 0) return 2;
    if (n < 0) return 3;
    if (lda < std::max<Index>(1, row_major ? n : m)) return 6;
    if (incx == 0) return 8;
    return incy == 0 ? 11 : 0;
  }
};

/// A vector with a negative increment starts at its far end.
template <class T>
View<T> as_row(T* data, Index length, Index increment) {
  return {increment < 0 && data != nullptr ? data - (length - 1) * increment : data, 1, length, 0,
          increment};
}

/// y' = alpha * x' * op(A)' + beta * y'.
template <class T>
[[gnu::always_inline]] inline void run(const Gemv<T>& call) {
  if (call.m == 0 || call.n == 0 || (call.alpha == T{0} && call.beta == T{1})) return;
  View<const T> a = call.row_major ? row_major(call.a, call.m, call.n, call.lda)
                                   : col_major(call.a, call.m, call.n, call.lda);
  if (!call.op.transposes) a = a.transposed();
  if (call.op.conjugates) a = a.conjugated();
  const View<const T> x = as_row(call.x, a.rows, call.incx);
  const View<T> y = as_row(call.y, a.cols, call.incy);
  if constexpr (std::is_floating_point_v<T>) {
    if (call.incy == 1 && multiply_if_small(x, a, y, call.alpha, call.beta)) return;
  }
  multiply(x, a, y, call.alpha, call.beta);
}

}  // namespace wavemm::blas
