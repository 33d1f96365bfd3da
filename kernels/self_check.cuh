// Holds one matrix instruction, and the fragment API's maps of it, to plain arithmetic.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/numbers.cuh"
#include "wavemm/wave/wave.hpp"

namespace wavemm::kernels {

/// One wave. The inputs are small integers in no pattern, so a misplaced one changes the sums.
template <class Config>
class SelfCheck {
 public:
  using Arguments = SelfCheckArguments;
  static constexpr int kThreads = wave::kWaveSize;

  WAVEMM_DEVICE static void run(const Arguments& args) {
    auto sums = filled<wave::accumulator, typename Config::Sum>(2);
    wave::mma_sync(sums, filled<wave::matrix_a, Input>(0), filled<wave::matrix_b, Input>(1), sums);

    bool right = true;
    WAVEMM_UNROLL
    for (int i = 0; i < sums.num_elements; ++i) {
      const auto [row, col] = sums.position(i);
      int expected = value(2, row, col);
      WAVEMM_UNROLL_BY(1)
      for (int k = 0; k < kDepth; ++k) expected += value(0, row, k) * value(1, k, col);
      // RDNA3 is reported to be slightly inexact even here. A wrong map is off by 1 or more.
      const float error = convert<float>(sums[i]) - static_cast<float>(expected);
      right = right && error > -0.75F && error < 0.75F;
    }
    args.verdicts[wave::thread_index()] = right ? 1 : 0;
  }

 private:
  using Input = typename Config::Input;
  static constexpr int kDepth = 32;

  /// From -2 to 1, so that even bf16 holds every sum.
  WAVEMM_DEVICE static int value(int matrix, int row, int col) {
    const auto index = static_cast<u32>((matrix * kDepth + row) * kDepth + col + 1);
    return static_cast<int>(index * index * 0x9e3779b1U >> 30) - 2;
  }

  template <class Use, class T>
  WAVEMM_DEVICE static wave::fragment<Use, 16, 16, kDepth, T> filled(int matrix) {
    wave::fragment<Use, 16, 16, kDepth, T> frag;
    WAVEMM_UNROLL
    for (int i = 0; i < frag.num_elements; ++i) {
      frag[i] =
          convert<wave::value_t<T>>(value(matrix, frag.position(i).row, frag.position(i).col));
    }
    return frag;
  }
};

}  // namespace wavemm::kernels
