// What the parts of the tiny and thin kernels know of their block.
#pragma once

#include "kernels/numbers.cuh"
#include "kernels/small/arguments.hpp"
#include "wavemm/wave/wave.hpp"

namespace wavemm::kernels::small {

template <class Config>
WAVEMM_HOST_DEVICE constexpr SmallShape shape_of() {
  using Input = typename Config::Input;
  return {Config::kTileM,    Config::kTileN,   Config::kTileK,
          Config::kStages,   Config::kShareM,  Config::kShareN,
          Config::kMatrices, Config::kThreads, !wave::kOnMatrixUnit<part_t<Input>>,
          wave::kWaveSize,   sizeof(Input),    Config::kDenseKA,
          Config::kDenseKB,  kIsComplex<Input>};
}

/// What a kernel's Config says of A, or of B. Its lines are rows of A, or columns of B.
template <class Config, bool kIsB>
struct Side : Config {
  using Element = Either<kIsB, typename Config::InputB, typename Config::Input>;
  static constexpr bool kDenseK = kIsB ? Config::kDenseKB : Config::kDenseKA;
  static constexpr int kLines = kIsB ? Config::kTileN : Config::kTileM;
  static constexpr int kShare = kIsB ? Config::kShareN : Config::kShareM;
  static constexpr int kRowBytes = shape_of<Config>().stage(kIsB).row_bytes();
  static constexpr int kMatrixBytes = shape_of<Config>().stage(kIsB).matrix_bytes();
  static constexpr int kStageBytes = shape_of<Config>().stage(kIsB).bytes();

  /// As it is multiplied.
  WAVEMM_DEVICE static sum_t<Element> factor(Element element) {
    if constexpr (kIsComplex<Element>) {
      constexpr bool kConjugates = kIsB ? Config::kConjugatesB : Config::kConjugatesA;
      return {element.real, kConjugates ? -element.imag : element.imag};
    } else {
      return convert<sum_t<Element>>(element);
    }
  }

  /// All of A's stages come before B's.
  WAVEMM_DEVICE static char* stage(u32 index) {
    constexpr int kFirst = kIsB ? Config::kStages * shape_of<Config>().stage(false).bytes() : 0;
    return static_cast<char*>(wave::dynamic_shared_memory()) + kFirst + index * kStageBytes;
  }

  /// From the start of a stage.
  WAVEMM_DEVICE static constexpr int bytes_to(int matrix, int line, int k) {
    constexpr int kBytes = sizeof(Element);
    return matrix * kMatrixBytes + (kDenseK ? line : k) * kRowBytes + (kDenseK ? k : line) * kBytes;
  }
};

/// The columns that Output counts for each of D's.
template <class Config>
inline constexpr int kPartsOfResult = kIsComplex<typename Config::Result> ? 2 : 1;

/// A block's part of D.
struct Region {
  i64 batch, row, col;
  int matrices, rows, cols;
};

template <class Config>
WAVEMM_DEVICE u32 thread() {
  return wave::thread_index() % Config::kThreads;
}

}  // namespace wavemm::kernels::small
