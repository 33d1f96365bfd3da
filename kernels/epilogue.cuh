// From a finished sum to an element of D.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/numbers.cuh"

namespace wavemm::kernels {

template <class Element>
class Epilogue {
 public:
  using Sum = sum_t<Element>;

  WAVEMM_DEVICE explicit Epilogue(const Output& output)
      : output_(output),
        alpha_(static_cast<Sum>(output.alpha)),
        beta_(static_cast<Sum>(output.beta)) {}

  [[nodiscard]] WAVEMM_DEVICE bool reads_c() const { return output_.c.data != nullptr; }

  [[nodiscard]] WAVEMM_DEVICE bool scales() const { return alpha_ != 1; }

  // The two steps, for a kernel that moves C and D itself.
  [[nodiscard]] WAVEMM_DEVICE Sum scaled(Sum sum) const { return alpha_ * sum; }
  [[nodiscard]] WAVEMM_DEVICE Sum plus_c(Sum value, Element c) const {
    return beta_ * convert<Sum>(c) + value;
  }

  /// Both steps and the stores, for those of kRuns runs in a column, `rows_apart`, that lie within
  /// D. `sums(i)` gives the i-th.
  template <int kRuns, class Sums>
  WAVEMM_DEVICE void finish(i64 batch, i64 row, i64 col, int rows_apart, Sums sums) const {
    constexpr int kCount = sizeof(sums(0)) / sizeof(Sum);
    const Strided& d = output_.d;
    auto* target = d.at<Element>(batch, row, col);
    if (kRuns > 1 && !reads_c() && goes_whole<kCount>(d, target, col) &&
        d.row_stride * sizeof(Element) % 16 == 0) {
      // The common case, with no decision left for each run.
      Run<Element, kCount> runs[kRuns];
      WAVEMM_UNROLL
      for (int i = 0; i < kRuns; ++i) runs[i] = rounded(scaled(sums(i)));
      WAVEMM_UNROLL
      for (int i = 0; i < kRuns; ++i, target += rows_apart * d.row_stride) {
        if (i * rows_apart < output_.m - row) runs[i].store(target);
      }
      return;
    }
    WAVEMM_UNROLL_BY(1)
    for (int i = 0; i < kRuns && row < output_.m && col < output_.n; ++i, row += rows_apart) {
      finish_run(batch, row, col, scaled(sums(i)));
    }
  }

 private:
  template <int kCount>
  [[nodiscard]] WAVEMM_DEVICE bool goes_whole(const Strided& matrix, const Element* first,
                                              i64 col) const {
    return col + kCount <= output_.n && matrix.col_stride == 1 &&
           reinterpret_cast<u64>(first) % 16 == 0;
  }

  template <int kCount>
  [[nodiscard]] WAVEMM_DEVICE Run<Sum, kCount> scaled(Run<Sum, kCount> sums) const {
    WAVEMM_UNROLL
    for (Sum& sum : sums.elements) sum = scaled(sum);
    return sums;
  }

  template <int kCount>
  WAVEMM_DEVICE static Run<Element, kCount> rounded(const Run<Sum, kCount>& values) {
    Run<Element, kCount> run;
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; ++i) run.elements[i] = convert<Element>(values.elements[i]);
    return run;
  }

  template <int kCount>
  WAVEMM_DEVICE void finish_run(i64 batch, i64 row, i64 col, Run<Sum, kCount> values) const {
    const int inside = static_cast<int>(smaller<i64>(output_.n - col, kCount));
    if (reads_c()) {
      // All of C comes first: it may be D, so the compiler cannot move a load above a store.
      Run<Element, kCount> c = {};
      const auto* source = output_.c.at<Element>(batch, row, col);
      if (goes_whole<kCount>(output_.c, source, col)) {
        c.load(source);
      } else {
        WAVEMM_UNROLL
        for (int i = 0; i < kCount; ++i) {
          if (i < inside) c.elements[i] = source[i * output_.c.col_stride];
        }
      }
      WAVEMM_UNROLL
      for (int i = 0; i < kCount; ++i)
        values.elements[i] = plus_c(values.elements[i], c.elements[i]);
    }
    const Run<Element, kCount> run = rounded(values);
    auto* target = output_.d.at<Element>(batch, row, col);
    if (goes_whole<kCount>(output_.d, target, col)) return run.store(target);
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (i < inside) target[i * output_.d.col_stride] = run.elements[i];
    }
  }

  const Output& output_;
  Sum alpha_, beta_;
};

/// Calls `body` with a value of the type that D turns out to have, so that one kernel serves all.
template <class Sum, class Body>
WAVEMM_DEVICE void with_result_type(Rounding rounding, Body body) {
  if constexpr (kSame<Sum, f32>) {
    if (rounding == Rounding::to_f16) return body(f16{});
    if (rounding == Rounding::to_bf16) return body(bf16{});
  }
  body(Sum{});
}

}  // namespace wavemm::kernels
