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

 private:
  const Output& output_;
  Sum alpha_, beta_;
};

}  // namespace wavemm::kernels
