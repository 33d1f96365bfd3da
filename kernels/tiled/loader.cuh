// Brings A or B from global to shared memory, a step of k at a time.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/tiled/direct_copy.cuh"
#include "kernels/tiled/swizzled.cuh"

namespace wavemm::kernels::tiled {

/// The low or the high halves of two words, as one.
WAVEMM_DEVICE u32 halves(u32 first, u32 second, bool high) {
#if WAVEMM_GFX
  return __builtin_amdgcn_perm(second, first, high ? 0x07060302 : 0x05040100);
#else
  return high ? first >> 16 | (second & 0xffff0000) : (first & 0xffff) | second << 16;
#endif
}

/// Here an operand's rows are its lines (rows of A, or columns of B), and its columns are k.
///
/// Only a step that may pass the end of k is checked. Lines past the operand's last are read from
/// that one, since their products are never stored.
template <class Config, int kLines, bool kDenseK>
class Loader {
  using T = typename Config::Input;
  static constexpr int kTileK = Config::kTileK;
  static constexpr int kThreads = Config::kWavesM * Config::kWavesN * wave::kWaveSize;
  static constexpr bool kDirect = Config::kStages > TiledShape::kMostStagesThroughRegisters;
  /// Instructions want neighbours along k, and only NVIDIA's can transpose as they load.
  static constexpr bool kTransposes = !kDenseK && !kDirect;
  static constexpr int kRun = Config::kGathers ? 1 : 16 / sizeof(T);

 public:
  static constexpr int kElements = kLines * kTileK;
  static constexpr int kRuns = kElements / kRun / kThreads;  ///< Of each thread, in each step.

  /// A step in shared memory, as lines x k, or as k x lines with kTurned.
  template <bool kTurned = false>
  using Stage = Swizzled<T, kDenseK || kTransposes ? kTileK : kLines,
                         (kDenseK || kTransposes) != kTurned, InputSwizzle<kTransposes>>;

  WAVEMM_DEVICE Loader(const Strided& operand, i64 batch, i64 first_line, i64 lines)
      : origin_(reinterpret_cast<const char*>(operand.at<T>(batch, first_line, 0))),
        line_stride_((kDenseK || Config::kGathers ? operand.row_stride : 1) * i64{sizeof(T)}),
        k_stride_((!kDenseK || Config::kGathers ? operand.col_stride : 1) * i64{sizeof(T)}),
        last_line_(static_cast<int>(smaller<i64>(lines - first_line, kLines) - 1) &
                   (kDenseK ? ~0 : -kRun)) {}

  /// Starts to load one of `parts` shares of a step. With kChecked, k ends after `depth` of it.
  template <bool kChecked>
  WAVEMM_DEVICE void start(u32 step, T* stage, int depth, int part = 0, int parts = 1) {
    const char* first = origin_ + i64{step} * kTileK * k_stride_;
    const int zero = fresh_zero();
    const coordinate own{of_thread().row + zero, of_thread().col + (kChecked ? zero : 0)};
    WAVEMM_UNROLL
    for (int i = part * kRuns / parts; i < (part + 1) * kRuns / parts; ++i) {
      const bool exists = !kChecked || own.col + of_run(i).col < depth;
      const Offset offset =
          smaller(own.row + of_run(i).row, last_line_) * static_cast<Offset>(line_stride_) +
          own.col * static_cast<Offset>(k_stride_);
      const char* source = first + of_run(i).col * k_stride_ + offset;
      if constexpr (kDirect) {
        DirectCopy::start(place(stage, zero, of_run(i)), exists ? source : origin_, exists);
      } else {
        held_[i] = exists ? load_aligned<Bytes>(source) : Bytes{};
      }
    }
  }

  /// Moves what start() loaded from registers to shared memory.
  WAVEMM_DEVICE void put(T* stage) const {
    const int zero = fresh_zero();
    if constexpr (kTransposes) {
      constexpr int kWidth = smaller<int>(kRuns, 16 / sizeof(T));
      WAVEMM_UNROLL
      for (int i = 0; i < kRun * kRuns; i += kWidth) {
        store_aligned(place(stage, zero, {i / kRuns, i % kRuns}),
                      column<kWidth>(i / kRuns, i % kRuns));
      }
    } else {
      WAVEMM_UNROLL
      for (int i = 0; i < kRuns; ++i) store_aligned(place(stage, zero, of_run(i)), held_[i]);
    }
  }

 private:
  using Bytes = Raw<kRun * sizeof(T)>;
  using Offset = Either<Config::kGathers, i64, u32>;
  /// Threads that read neighbours in memory. Those that transpose take a cache line's worth.
  static constexpr int kAcross = smaller((kDenseK ? kTileK : kLines) / kRun,
                                         kTransposes ? 128 / int{sizeof(Bytes)} : kThreads);
  static_assert(kRuns > 0 && kThreads % kAcross == 0, "the tile is too small for its threads");

  // A run starts at the sum of these two.
  WAVEMM_DEVICE static coordinate of_thread() {
    const u32 thread = wave::thread_index() % kThreads;
    const auto along = static_cast<int>(thread % kAcross * kRun);
    const auto rest = static_cast<int>(thread / kAcross);
    if constexpr (kTransposes) {
      constexpr int kGroups = kTileK / kRuns;
      return {along + rest / kGroups * kAcross * kRun, rest % kGroups * kRuns};
    } else {
      return kDenseK ? coordinate{rest, along} : coordinate{along, rest};
    }
  }
  WAVEMM_DEVICE static constexpr coordinate of_run(int i) {
    const int apart = kTransposes ? i : i * (kThreads / kAcross);
    return kDenseK ? coordinate{apart, 0} : coordinate{0, apart};
  }

  WAVEMM_DEVICE static T* place(T* stage, int zero, coordinate from_thread) {
    return Stage<>{stage, zero}.address(of_thread(), from_thread);
  }

  /// Element `line` of kWidth runs.
  template <int kWidth>
  [[nodiscard]] WAVEMM_DEVICE Raw<kWidth * sizeof(T)> column(int line, int first) const {
    if constexpr (sizeof(T) == 2 && kRun > 1 && kWidth > 1) {
      u32 words[kWidth / 2];
      WAVEMM_UNROLL
      for (int i = 0; i < kWidth; i += 2) {
        words[i / 2] = halves(held_[first + i].words[line / 2],
                              held_[first + i + 1].words[line / 2], line % 2 != 0);
      }
      return wave::detail::read<Raw<kWidth * sizeof(T)>>(words);
    } else {
      T elements[kWidth];
      WAVEMM_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        elements[i] = wave::detail::read<T>(reinterpret_cast<const T*>(&held_[first + i]) + line);
      }
      return wave::detail::read<Raw<kWidth * sizeof(T)>>(elements);
    }
  }

  const char* origin_;
  i64 line_stride_, k_stride_;  ///< In bytes.
  int last_line_;
  Bytes held_[kRuns] = {};
};

}  // namespace wavemm::kernels::tiled
