// From a finished sum to an element of D.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/fused_run.cuh"

namespace wavemm::kernels {

/// A complex D is taken as real, with a column for each part. So runs start at even columns.
template <class Result, class Sum, bool kFused = false>
class Epilogue {
 public:
  using Element = part_t<Result>;
  /// The type of the arithmetic. Integers are unsigned, so that they wrap.
  using Value = Either<kSame<Element, i32>, u32, Either<kSame<Element, f64>, f64, f32>>;

  WAVEMM_DEVICE explicit Epilogue(const Output& output)
      : output_(output),
        alpha_{scalar(output.alpha), scalar(output.alpha_imag)},
        beta_{scalar(output.beta), scalar(output.beta_imag)} {}

  [[nodiscard]] WAVEMM_DEVICE bool reads_c() const { return output_.c.data != nullptr; }

  /// If not, scaled() changes no bit.
  [[nodiscard]] WAVEMM_DEVICE bool scales() const {
    return alpha_.first != 1 || rotates(alpha_) || (kSame<Sum, i32> && kSame<Value, f32>);
  }

  // The two steps, for a kernel that moves C and D itself.
  [[nodiscard]] WAVEMM_DEVICE Pair<Value> scaled(Pair<Sum> sums) const {
    const Pair<Value> x{static_cast<Value>(sums.first), static_cast<Value>(sums.second)};
    return plus_rotated(alpha_, x, {alpha_.first * x.first, alpha_.first * x.second});
  }
  [[nodiscard]] WAVEMM_DEVICE Pair<Value> plus_c(Pair<Value> values, Pair<Element> c) const {
    const Pair<Value> x{convert<Value>(c.first), convert<Value>(c.second)};
    return plus_rotated(
        beta_, x, {beta_.first * x.first + values.first, beta_.first * x.second + values.second});
  }

  // The same for runs, and their rounding.
  template <int kCount>
  [[nodiscard]] WAVEMM_DEVICE Run<Value, kCount> scaled(const Run<Sum, kCount>& sums) const {
    Run<Value, kCount> values;
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; i += 2) set_pair(values, i, scaled(pair_at(sums, i)));
    return values;
  }
  template <int kCount>
  [[nodiscard]] WAVEMM_DEVICE Run<Value, kCount> plus_c(Run<Value, kCount> values,
                                                        const Run<Element, kCount>& c) const {
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; i += 2)
      set_pair(values, i, plus_c(pair_at(values, i), pair_at(c, i)));
    return values;
  }
  template <int kCount>
  WAVEMM_DEVICE static Run<Element, kCount> rounded(const Run<Value, kCount>& values) {
    Run<Element, kCount> run;
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; ++i) run.elements[i] = narrowed<Element>(values.elements[i]);
    return run;
  }

  /// All steps and the stores, for those of kRuns runs in a column, `rows_apart`, that lie within D
  /// and before `end_row`. `sums(i)` gives the i-th. With kBatchesC, all of their C is loaded at
  /// once, which takes registers.
  template <int kRuns, bool kBatchesC = false, class Sums>
  WAVEMM_DEVICE void finish(Place first, i64 end_row, int rows_apart, Sums sums) const {
    const i64 batch = first.batch, col = first.col;
    i64 row = first.row;
    constexpr int kCount = sizeof(sums(0)) / sizeof(Sum);
    const Strided& d = output_.d;
    Element* target = address(d, batch, row, col);
    const auto all_go_whole = [&](const Strided& matrix) {
      return goes_whole<kCount>(matrix, address(matrix, batch, row, col)) &&
             matrix.row_stride * sizeof(Element) % Run<Element, kCount>::kPieceBytes == 0;
    };
    if (kRuns > 1 && !kFused && col + kCount <= output_.n && all_go_whole(d) &&
        (!reads_c() || (kBatchesC && all_go_whole(output_.c)))) {
      // The common case, with no decision left for each run.
      Run<Element, kCount> runs[kRuns] = {};
      if (kBatchesC && reads_c()) {
        WAVEMM_UNROLL
        for (int i = 0; i < kRuns; ++i) {
          if (i * rows_apart < end_row - row)
            runs[i].load(address(output_.c, batch, row + i * rows_apart, col));
        }
        WAVEMM_UNROLL
        for (int i = 0; i < kRuns; ++i) runs[i] = rounded(plus_c(scaled(sums(i)), runs[i]));
      } else {
        WAVEMM_UNROLL
        for (int i = 0; i < kRuns; ++i) runs[i] = rounded(scaled(sums(i)));
      }
      WAVEMM_UNROLL
      for (int i = 0; i < kRuns; ++i, target += rows_apart * d.row_stride) {
        if (i * rows_apart < end_row - row) runs[i].store(target);
      }
      return;
    }
    WAVEMM_UNROLL_BY(1)
    for (int i = 0; i < kRuns && row < end_row && col < output_.n; ++i, row += rows_apart) {
      finish_run([&](const Strided& matrix) { return address(matrix, batch, row, col); },
                 {batch, row, col}, output_.n - col, sums(i));
    }
  }

  /// The same for one run, which starts at `first_of(C or D)`, where D has `room` elements left.
  /// Only fused steps need its place.
  template <int kCount, class FirstOf>
  WAVEMM_DEVICE void finish_run(FirstOf first_of, Place place, i64 room,
                                const Run<Sum, kCount>& sums) const {
    const int inside = static_cast<int>(smaller<i64>(room, kCount));
    Run<Value, kCount> values = scaled(sums);
    const auto add_c = [&] {
      if (!reads_c()) return;
      // All of C comes first: it may be D, so the compiler cannot move a load above a store.
      Run<Element, kCount> c = {};
      const Element* source = first_of(output_.c);
      if (room >= kCount && goes_whole<kCount>(output_.c, source)) {
        c.load(source);
      } else {
        WAVEMM_UNROLL
        for (int i = 0; i < kCount; ++i) {
          if (i < inside) c.elements[i] = source[to_col(output_.c, i)];
        }
      }
      values = plus_c(values, c);
    };
    if constexpr (kFused) {
      FusedRun<Value, kCount, decltype(add_c)> fused{output_.fusion, values, place, inside, add_c};
      take_steps<Value>(output_.fusion.steps, output_.fusion, fused);
    } else {
      add_c();
    }
    store(first_of(output_.d), inside, values);
  }

  /// As finish(), for runs in which each gate precedes the sum that it multiplies.
  template <int kRuns, class Sums>
  WAVEMM_DEVICE void finish_pairs(Place at, i64 end_row, int rows_apart, Sums sums) const {
    constexpr int kCount = sizeof(sums(0)) / sizeof(Sum) / 2;
    const Fusion& fusion = output_.fusion;
    const int inside = static_cast<int>(smaller<i64>(output_.n - at.col, kCount));
    const auto no_c = [] {};
    using Half = FusedRun<Value, kCount, decltype(no_c), true>;
    WAVEMM_UNROLL_BY(1)
    for (int i = 0; i < kRuns && at.row < end_row && inside > 0; ++i, at.row += rows_apart) {
      const Run<Value, 2 * kCount> both = scaled(sums(i));
      Run<Value, kCount> gates, values;
      WAVEMM_UNROLL
      for (int j = 0; j < kCount; ++j) {
        gates.elements[j] = both.elements[2 * j];
        values.elements[j] = both.elements[2 * j + 1];
      }
      Half left{fusion, gates, at, inside, no_c, &gates};
      take_steps<Value>(fusion.steps.of_left(), fusion, left);
      Half right{fusion, values, {at.batch, at.row, at.col + fusion.up_offset},
                 inside, no_c,   &gates};
      take_steps<Value>(fusion.steps.of_right(), fusion, right);
      store(address(output_.d, at.batch, at.row, at.col), inside, values);
    }
  }

 private:
  template <int kCount>
  WAVEMM_DEVICE void store(Element* target, int inside, const Run<Value, kCount>& values) const {
    const Run<Element, kCount> run = rounded(values);
    if (inside == kCount && goes_whole<kCount>(output_.d, target)) return run.store(target);
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (i < inside) target[to_col(output_.d, i)] = run.elements[i];
    }
  }

  WAVEMM_DEVICE static Value scalar(double value) {
    return static_cast<Value>(static_cast<Either<kSame<Element, i32>, i32, Value>>(value));
  }

  /// A real scalar must not be taken as complex, for 0 times infinity would spoil the other part.
  WAVEMM_DEVICE static bool rotates(Pair<Value> scalar) {
    return kIsComplex<Result> && scalar.second != 0;
  }
  /// Adds the product of `x` and the scalar's imaginary part.
  WAVEMM_DEVICE static Pair<Value> plus_rotated(Pair<Value> scalar, Pair<Value> x, Pair<Value> to) {
    if (!rotates(scalar)) return to;
    return {to.first - scalar.second * x.second, to.second + scalar.second * x.first};
  }

  WAVEMM_DEVICE static i64 to_col(const Strided& matrix, i64 col) {
    return kIsComplex<Result> ? matrix.to_part(col) : col * matrix.col_stride;
  }
  WAVEMM_DEVICE static Element* address(const Strided& matrix, i64 batch, i64 row, i64 col) {
    return matrix.at<Element>(batch, row, 0) + to_col(matrix, col);
  }

  template <int kCount>
  WAVEMM_DEVICE static bool goes_whole(const Strided& matrix, const Element* first) {
    return matrix.col_stride == 1 &&
           reinterpret_cast<u64>(first) % Run<Element, kCount>::kPieceBytes == 0;
  }

  /// The neighbours from `i` on. A run of one has itself twice.
  template <class T, int kCount>
  WAVEMM_DEVICE static Pair<T> pair_at(const Run<T, kCount>& run, int i) {
    static_assert(kCount % 2 == 0 || (kCount == 1 && !kIsComplex<Result>));
    return {run.elements[i], run.elements[(i + 1) % kCount]};
  }
  template <int kCount>
  WAVEMM_DEVICE static void set_pair(Run<Value, kCount>& run, int i, Pair<Value> pair) {
    run.elements[i] = pair.first;
    run.elements[(i + 1) % kCount] = pair.second;
  }

  const Output& output_;
  Pair<Value> alpha_, beta_;  ///< The real and the imaginary part.
};

/// Calls `body` with the Epilogue of D's type. A kernel for f32 serves f16 and bf16 too.
template <class Config, class Sum, class Body>
WAVEMM_DEVICE void with_epilogue(const Output& output, Body body) {
  using Result = typename Config::Result;
  constexpr bool kFused = Config::kSteps != 0;
  if constexpr (kSame<Result, f32>) {
    if (output.rounding == Rounding::to_f16) return body(Epilogue<f16, Sum, kFused>(output));
    if (output.rounding == Rounding::to_bf16) return body(Epilogue<bf16, Sum, kFused>(output));
  }
  body(Epilogue<Result, Sum, kFused>(output));
}

}  // namespace wavemm::kernels
