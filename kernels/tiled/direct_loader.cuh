// Copies A or B to shared memory as it lies, through no register. Only NVIDIA can.
#pragma once

#include "kernels/tiled/direct_copy.cuh"
#include "kernels/tiled/source.cuh"

namespace wavemm::kernels::tiled {

struct Nth {
  int index = 0, count = 1;
};

/// Every instruction between two mma.sync delays the second, so threads keep few pointers, and
/// reach what they can by constant offsets.
template <class Side>
class DirectLoader {
  using T = typename Side::Element;
  using From = Source<Side>;
  static constexpr bool kDenseK = Side::kDenseK;
  static constexpr int kLines = Side::kLines;
  static constexpr int kTileK = Side::kTileK, kRun = Side::kRun, kRuns = Side::kRuns;
  static constexpr bool kReadByElements =
      !kDenseK && (sizeof(T) == 8 || kSame<typename Side::Input, tf32>);
  static constexpr int kLength = kDenseK ? kTileK : kLines;

 public:
  /// A step in shared memory, as lines x k, or as k x lines with kTurned.
  template <bool kTurned = false>
  using Stage = Swizzled<T, kLength, kDenseK != kTurned,
                         Either<kReadByElements, SumSwizzle, InputSwizzle<false>>>;

  /// copy() takes the steps from `first_step` on.
  WAVEMM_DEVICE DirectLoader(const From& source, u32 first_step) : source_(source) {
    WAVEMM_UNROLL
    for (int i = 0; i < kRuns; i += kRunsPerRow) {
      rows_[i / kRunsPerRow] = source.run(first_step, of_thread(), of_run(i)) - source.step_bytes();
    }
  }

  /// Starts to copy a step, of which k has only `depth`. `stage` is an offset in shared memory.
  WAVEMM_DEVICE void copy_short(int stage, u32 step, int depth) const {
    WAVEMM_UNROLL
    for (int i = 0; i < kRuns; ++i) {
      const bool exists = of_thread().col + of_run(i).col < depth;
      DirectCopy::start_if(true, place(stage, i), source_.run(step, of_thread(), of_run(i)),
                           exists);
    }
  }

  /// Starts to copy one share of the next step, if it is `wanted`. That step is one of a group, for
  /// which pointers that run along k move only once.
  WAVEMM_DEVICE void copy(int stage, bool wanted, Nth share = {}, Nth of_group = {}) {
    const auto [turn, turns] = kDenseK ? of_group : Nth{};
    WAVEMM_UNROLL
    for (int i = share.index * kRuns / share.count; i < (share.index + 1) * kRuns / share.count;
         ++i) {
      // Just before use, when the last copy has long since read the register.
      const char*& row = rows_[i / kRunsPerRow];
      if (i % kRunsPerRow == 0 && turn == 0)
        row = DirectCopy::settled(row + turns * source_.step_bytes());
      const int offset =
          i % kRunsPerRow * kAcross * 16 - (turns - 1 - turn) * kTileK * int{sizeof(T)};
      const bool exists =
          kDenseK || i % kRunsPerRow == 0 || source_.has_line(of_thread().row + of_run(i).row);
      DirectCopy::start_if(wanted, place(stage, i), row + offset, exists);
    }
  }

 private:
  /// Threads that read neighbours in memory: a cache line's worth, or more if rows are few.
  static constexpr int kRows = kLines * kTileK / kLength;
  static constexpr int kAcross =
      smaller(kLength / kRun, Side::kThreads / smaller(kRows, Side::kThreads / 8));
  static constexpr int kRunsPerRow = kLength / kRun / kAcross;

  WAVEMM_DEVICE static constexpr coordinate at(int row, int along) {
    return kDenseK ? coordinate{row, along} : coordinate{along, row};
  }
  // A run starts at the sum of these two.
  WAVEMM_DEVICE static coordinate of_thread() {
    return at(static_cast<int>(Side::thread() / kAcross),
              static_cast<int>(Side::thread() % kAcross * kRun));
  }
  WAVEMM_DEVICE static constexpr coordinate of_run(int i) {
    return at(i / kRunsPerRow * (Side::kThreads / kAcross), i % kRunsPerRow * kAcross * kRun);
  }

  WAVEMM_DEVICE static BaseAndOffset place(int stage, int run) {
    auto* first = static_cast<T*>(wave::dynamic_shared_memory());
    const auto [base, offset] = Stage<>{first, 0}.split_address(of_thread(), of_run(run));
    return {base, offset + stage};
  }

  From source_;
  const char* rows_[kRuns / kRunsPerRow] = {};
};

}  // namespace wavemm::kernels::tiled
