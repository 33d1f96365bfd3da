// Brings A or B to shared memory through registers, on any GPU.
#pragma once

#include "kernels/tiled/source.cuh"

namespace wavemm::kernels::tiled {

/// The low or the high halves of two words, as one.
WAVEMM_DEVICE u32 halves(u32 first, u32 second, bool high) {
#if WAVEMM_GFX
  return __builtin_amdgcn_perm(second, first, high ? 0x07060302 : 0x05040100);
#else
  return high ? first >> 16 | (second & 0xffff0000) : (first & 0xffff) | second << 16;
#endif
}

/// Instructions want neighbours along k, so an operand that is dense the other way is transposed
/// here, once for the block.
template <class Side>
class RegisterLoader {
  using T = typename Side::Element;
  using From = Source<Side>;
  static constexpr bool kDenseK = Side::kDenseK;
  static constexpr int kLines = Side::kLines;
  static constexpr int kTileK = Side::kTileK, kRun = Side::kRun, kRuns = Side::kRuns;

 public:
  /// A step in shared memory, as lines x k, or as k x lines with kTurned.
  template <bool kTurned = false>
  using Stage = Swizzled<T, kTileK, !kTurned, InputSwizzle<!kDenseK>>;

  WAVEMM_DEVICE explicit RegisterLoader(const From& source) : source_(source) {}

  /// Starts to load a step, of which k has only `depth`.
  WAVEMM_DEVICE void fetch_short(u32 step, int depth) {
    const int zero = fresh_zero();
    const coordinate own{of_thread().row + zero, of_thread().col + zero};
    WAVEMM_UNROLL
    for (int i = 0; i < kRuns; ++i) {
      const bool exists = own.col + of_run(i).col < depth;
      held_[i] = exists ? source_.load(step, own, of_run(i)) : Bytes{};
    }
  }

  WAVEMM_DEVICE void fetch(u32 step) {
    const coordinate own{of_thread().row + fresh_zero(), of_thread().col};
    WAVEMM_UNROLL
    for (int i = 0; i < kRuns; ++i) held_[i] = source_.load(step, own, of_run(i));
  }

  /// Stores the step that was fetched.
  WAVEMM_DEVICE void put(T* memory) const {
    const Stage<> stage{memory, fresh_zero()};
    if constexpr (kDenseK) {
      WAVEMM_UNROLL
      for (int i = 0; i < kRuns; ++i)
        store_aligned(stage.address(of_thread(), of_run(i)), held_[i]);
    } else {
      constexpr int kWidth = smaller<int>(kRuns, 16 / sizeof(T));
      WAVEMM_UNROLL
      for (int i = 0; i < kRun * kRuns; i += kWidth) {
        const coordinate at{i / kRuns, i % kRuns};
        store_aligned(stage.address(of_thread(), at), along_k<kWidth>(at));
      }
    }
  }

 private:
  using Bytes = typename Side::Bytes;
  /// Threads that read neighbours in memory. Those that transpose take a cache line's worth.
  static constexpr int kAcross =
      kDenseK ? kTileK / kRun : smaller<int>(kLines / kRun, 128 / sizeof(Bytes));

  // A run starts at the sum of these two.
  WAVEMM_DEVICE static coordinate of_thread() {
    constexpr int kGroups = kTileK / kRuns;
    const auto along = static_cast<int>(Side::thread() % kAcross * kRun);
    const auto rest = static_cast<int>(Side::thread() / kAcross);
    if constexpr (kDenseK) {
      return {rest, along};
    } else {
      return {along + rest / kGroups * kAcross * kRun, rest % kGroups * kRuns};
    }
  }
  WAVEMM_DEVICE static constexpr coordinate of_run(int i) {
    return kDenseK ? coordinate{i * (Side::kThreads / kAcross), 0} : coordinate{0, i};
  }

  /// One element from each of kWidth runs.
  template <int kWidth>
  [[nodiscard]] WAVEMM_DEVICE Raw<kWidth * sizeof(T)> along_k(coordinate first) const {
    using wave::detail::read;
    const Bytes* runs = held_ + first.col;
    if constexpr (sizeof(T) == 2 && kRun > 1 && kWidth > 1) {
      u32 words[kWidth / 2];
      WAVEMM_UNROLL
      for (int i = 0; i < kWidth; i += 2) {
        words[i / 2] = halves(runs[i].words[first.row / 2], runs[i + 1].words[first.row / 2],
                              first.row % 2 != 0);
      }
      return read<Raw<kWidth * sizeof(T)>>(words);
    } else {
      T elements[kWidth];
      WAVEMM_UNROLL
      for (int i = 0; i < kWidth; ++i)
        elements[i] = read<T>(reinterpret_cast<const T*>(runs + i) + first.row);
      return read<Raw<kWidth * sizeof(T)>>(elements);
    }
  }

  From source_;
  Bytes held_[kRuns] = {};
};

}  // namespace wavemm::kernels::tiled
