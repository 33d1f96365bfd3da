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

  /// Both steps and the store, for those of kCount neighbours in a row that lie within D.
  template <int kCount>
  WAVEMM_DEVICE void finish(i64 batch, i64 row, i64 col, const Sum (&sums)[kCount]) const {
    const int inside =
        row < output_.m ? static_cast<int>(smaller<i64>(output_.n - col, kCount)) : 0;
    struct alignas(kCount * sizeof(Element) < 16 ? kCount * sizeof(Element) : 16) Run {
      Element elements[kCount];
    };
    // All of C comes first: it may be D, so the compiler cannot move a load above a store.
    Run run = {};
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (reads_c() && i < inside) run.elements[i] = *output_.c.at<Element>(batch, row, col + i);
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const Sum value = scaled(sums[i]);
      run.elements[i] = narrow<Element>(reads_c() ? plus_c(value, run.elements[i]) : value);
    }
    auto* target = output_.d.at<Element>(batch, row, col);
    if (inside == kCount && output_.d.col_stride == 1 &&
        reinterpret_cast<u64>(target) % alignof(Run) == 0) {
      *reinterpret_cast<Run*>(target) = run;
      return;
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (i < inside) target[i * output_.d.col_stride] = run.elements[i];
    }
  }

 private:
  const Output& output_;
  Sum alpha_, beta_;
};

}  // namespace wavemm::kernels
