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

  /// Both steps and the store, for those of kCount neighbours in a row that lie within D.
  template <int kCount>
  WAVEMM_DEVICE void finish(i64 batch, i64 row, i64 col, const Run<Sum, kCount>& sums) const {
    if (row >= output_.m || col >= output_.n) return;
    const int inside = static_cast<int>(smaller<i64>(output_.n - col, kCount));
    const auto goes_whole = [&](const Strided& matrix, const Element* first) {
      return inside == kCount && matrix.col_stride == 1 && reinterpret_cast<u64>(first) % 16 == 0;
    };
    Sum values[kCount];
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; ++i) values[i] = scaled(sums.elements[i]);
    if (reads_c()) {
      // All of C comes first: it may be D, so the compiler cannot move a load above a store.
      Run<Element, kCount> c = {};
      const auto* source = output_.c.at<Element>(batch, row, col);
      if (goes_whole(output_.c, source)) {
        c.load(source);
      } else {
        WAVEMM_UNROLL
        for (int i = 0; i < kCount; ++i) {
          if (i < inside) c.elements[i] = source[i * output_.c.col_stride];
        }
      }
      WAVEMM_UNROLL
      for (int i = 0; i < kCount; ++i) values[i] = plus_c(values[i], c.elements[i]);
    }
    Run<Element, kCount> run;
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; ++i) run.elements[i] = convert<Element>(values[i]);
    auto* target = output_.d.at<Element>(batch, row, col);
    if (goes_whole(output_.d, target)) return run.store(target);
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (i < inside) target[i * output_.d.col_stride] = run.elements[i];
    }
  }

 private:
  const Output& output_;
  Sum alpha_, beta_;
};

/// Epilogue::finish() for the type that D turns out to have, so that one kernel serves them all.
template <class Sum, int kCount>
WAVEMM_DEVICE void finish(const Output& output, i64 batch, i64 row, i64 col,
                          const Run<Sum, kCount>& sums) {
  if constexpr (kSame<Sum, f32>) {
    if (output.rounding == Rounding::to_f16)
      return Epilogue<f16>(output).finish(batch, row, col, sums);
    if (output.rounding == Rounding::to_bf16)
      return Epilogue<bf16>(output).finish(batch, row, col, sums);
  }
  Epilogue<Sum>(output).finish(batch, row, col, sums);
}

}  // namespace wavemm::kernels
