// From a finished sum to an element of D.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/numbers.cuh"

namespace wavemm::kernels {

template <class Element>
class Epilogue {
 public:
  using Sum = SumOf<Element>;

  WAVEMM_DEVICE explicit Epilogue(const Output& output)
      : output_(output),
        alpha_(static_cast<Sum>(output.alpha)),
        beta_(static_cast<Sum>(output.beta)) {}

  [[nodiscard]] WAVEMM_DEVICE bool reads_c() const { return output_.c.data != nullptr; }

  [[nodiscard]] WAVEMM_DEVICE bool scales() const { return alpha_ != 1; }

  // The two steps, for a kernel that moves C and D itself.
  [[nodiscard]] WAVEMM_DEVICE Sum scaled(Sum sum) const { return alpha_ * sum; }
  [[nodiscard]] WAVEMM_DEVICE Sum plus_c(Sum value, Element c) const {
    return beta_ * widen(c) + value;
  }

  /// Both steps and the store, if the element lies within D.
  WAVEMM_DEVICE void finish(i64 batch, i64 row, i64 col, Sum sum) const {
    if (row >= output_.m || col >= output_.n) return;
    Sum value = scaled(sum);
    if (reads_c()) value = plus_c(value, *output_.c.at<Element>(batch, row, col));
    *output_.d.at<Element>(batch, row, col) = narrow<Element>(value);
  }

  /// The same for neighbours in a row, with one store where D allows it.
  template <int kCount>
  WAVEMM_DEVICE void finish(i64 batch, i64 row, i64 col, const Sum (&sums)[kCount]) const {
    struct alignas(16) Run {
      Element elements[kCount];
    };
    auto* target = output_.d.at<Element>(batch, row, col);
    if (!reads_c() && row < output_.m && col + kCount <= output_.n && output_.d.col_stride == 1 &&
        reinterpret_cast<u64>(target) % alignof(Run) == 0) {
      Run run;
#pragma unroll
      for (int i = 0; i < kCount; ++i) run.elements[i] = narrow<Element>(scaled(sums[i]));
      *reinterpret_cast<Run*>(target) = run;
    } else {
#pragma unroll
      for (int i = 0; i < kCount; ++i) finish(batch, row, col + i, sums[i]);
    }
  }

 private:
  const Output& output_;
  Sum alpha_, beta_;
};

}  // namespace wavemm::kernels
