// A block's part of A or B in global memory.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/tiled/swizzled.cuh"

namespace wavemm::kernels::tiled {

/// For the loaders, an operand's rows are its lines (rows of A, or columns of B), and its columns
/// are k. Lines past the last may load as anything, since their products are never stored.
template <class Config, int kLines, bool kDenseK>
class Source {
  using T = typename Config::Input;
  using Offset = Either<Config::kGathers, i64, u32>;

 public:
  static constexpr int kRun = Config::kGathers ? 1 : 16 / sizeof(T);  ///< Elements in a load.
  static constexpr int kThreads = Config::kWavesM * Config::kWavesN * wave::kWaveSize;
  static constexpr int kRuns = kLines * Config::kTileK / kRun / kThreads;  ///< A thread's, a step.
  static_assert(kRuns > 0, "the tile is too small for its threads");

  WAVEMM_DEVICE Source(const Strided& operand, i64 batch, i64 first_line, i64 lines)
      : origin_(reinterpret_cast<const char*>(operand.at<T>(batch, first_line, 0))),
        line_stride_((kDenseK || Config::kGathers ? operand.row_stride : 1) * i64{sizeof(T)}),
        k_stride_((!kDenseK || Config::kGathers ? operand.col_stride : 1) * i64{sizeof(T)}),
        step_bytes_(static_cast<u32>(operand.col_stride * Config::kTileK * sizeof(T))),
        last_line_(static_cast<int>(smaller<i64>(lines - first_line, kLines) - 1) &
                   (kDenseK ? ~0 : -kRun)) {}

  /// The run at the sum of a thread's place and a constant, or else the last line's.
  [[nodiscard]] WAVEMM_DEVICE const char* run(u32 step, coordinate own, coordinate constant) const {
    const Offset offset =
        smaller(own.row + constant.row, last_line_) * static_cast<Offset>(line_stride_) +
        own.col * static_cast<Offset>(k_stride_);
    return origin_ + (i64{step} * Config::kTileK + constant.col) * k_stride_ + offset;
  }

  [[nodiscard]] WAVEMM_DEVICE bool has_line(int line) const { return line <= last_line_; }
  /// Never a constant to the compiler, which would fold it into offsets and keep two pointers.
  [[nodiscard]] WAVEMM_DEVICE u32 step_bytes() const { return step_bytes_; }

  WAVEMM_DEVICE static u32 thread() { return wave::thread_index() % kThreads; }

 private:
  const char* origin_;
  i64 line_stride_, k_stride_;  ///< In bytes.
  u32 step_bytes_;
  int last_line_;
};

}  // namespace wavemm::kernels::tiled
