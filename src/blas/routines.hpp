// GEMM and GEMV with Netlib's checks, for every type and interface. Inline, since for a small
// product each call and each copy of the arguments costs as much as the arithmetic.
#pragma once

#include <algorithm>
#include <complex>
#include <wavemm/wavemm.hpp>

#include "blas/engine.hpp"
#include "cpu/small.hpp"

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

  /// The same product as C' = B' * A', in the other order of storage.
  [[nodiscard]] Gemm transposed() const {
    return {!row_major, op_b, op_a, n, m, k, alpha, b, ldb, a, lda, beta, c, ldc};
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

/// Returns false, having done nothing, if the product needs a plan after all.
template <class T>
[[gnu::always_inline]] inline bool multiply_small(const View<const T>& a, const View<const T>& b,
                                                  const View<T>& c, T alpha, T beta) {
  const cpu::RoutinesByType* by_type = small_routines.load(std::memory_order_relaxed);
  if (by_type == nullptr || alpha == 0) [[unlikely]]
    return false;

  const cpu::Routines& routines = by_type->of[type_of<T> - 1];
  cpu::Block block{c.rows,
                   c.cols,
                   a.cols,
                   {const_cast<T*>(a.data), a.row_stride, a.col_stride},
                   {const_cast<T*>(b.data), b.row_stride, b.col_stride},
                   {beta != 0 ? c.data : nullptr, c.row_stride, c.col_stride},
                   {c.data, c.row_stride, c.col_stride},
                   alpha,
                   beta};
  if (c.col_stride != 1 || !cpu::is_plainly_along_n(routines, block))
    return cpu::multiply_small(routines, sizeof(T), block);
  routines.multiply_rows(block);
  return true;
}

template <class T>
[[gnu::always_inline]] inline bool run_small_by_rows(const Gemm<T>& call) {
  if (call.mistake() != 0) [[unlikely]]
    return false;
  return multiply_small(call.view_a(), call.view_b(), call.view_c(), call.alpha, call.beta);
}

/// Takes wrong arguments too. With the sizes and the order known first, little is left of a check.
template <class In, class Out>
[[gnu::always_inline]] inline bool run_if_small(const Gemm<In, Out>& call) {
  if constexpr (std::is_floating_point_v<In>) {
    if (cpu::is_small(call.m, call.n, call.k)) [[likely]]
      return call.row_major ? run_small_by_rows(call) : run_small_by_rows(call.transposed());
  }
  return false;
}

template <class In, class Out>
[[gnu::always_inline]] inline void run(const Gemm<In, Out>& call) {
  if (call.does_nothing()) return;
  multiply(call.view_a(), call.view_b(), call.view_c(), call.alpha, call.beta);
}

/// A vector with a negative increment starts at its far end.
template <class T>
View<T> as_row(T* data, Index length, Index increment) {
  return {increment < 0 && data != nullptr ? data - (length - 1) * increment : data, 1, length, 0,
          increment};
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

  /// The operands of y' = alpha * x' * op(A)' + beta * y'.
  [[nodiscard]] View<const T> view_a() const {
    View<const T> view = row_major ? wavemm::row_major(a, m, n, lda) : col_major(a, m, n, lda);
    if (!op.transposes) view = view.transposed();
    return op.conjugates ? view.conjugated() : view;
  }
  [[nodiscard]] View<const T> view_x() const { return as_row(x, op.transposes ? m : n, incx); }
  [[nodiscard]] View<T> view_y() const { return as_row(y, op.transposes ? n : m, incy); }
};

template <class T>
[[gnu::always_inline]] inline bool run_if_small(const Gemv<T>& call) {
  if constexpr (std::is_floating_point_v<T>) {
    return cpu::is_small(1, call.m, call.n) && call.mistake() == 0 &&
           multiply_small(call.view_x(), call.view_a(), call.view_y(), call.alpha, call.beta);
  }
  return false;
}

template <class T>
[[gnu::always_inline]] inline void run(const Gemv<T>& call) {
  if (call.m == 0 || call.n == 0 || (call.alpha == T{0} && call.beta == T{1})) return;
  multiply(call.view_x(), call.view_a(), call.view_y(), call.alpha, call.beta);
}

}  // namespace wavemm::blas
