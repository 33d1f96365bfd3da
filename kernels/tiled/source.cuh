// A block's part of A or B in global memory.
#pragma once

#include "kernels/reader.cuh"
#include "kernels/tiled/swizzled.cuh"

namespace wavemm::kernels::tiled {

/// What a kernel's Config says of A, or of B.
template <class Config, bool kOfB>
struct Side : Config {
  using Given = Either<kOfB, typename Config::GivenB, typename Config::GivenA>;
  using Element = storage_t<Either<kOfB, typename Config::InputB, typename Config::Input>>;
  static constexpr bool kIsB = kOfB, kDenseK = kOfB ? Config::kDenseKB : Config::kDenseKA;
  static constexpr int kLines = kOfB ? Config::kTileN : Config::kTileM;

  static constexpr int kRun = Config::kGathers ? 1 : 16 / sizeof(Element);  ///< Elements in a load.
  static constexpr int kThreads = Config::kWavesM * Config::kWavesN * wave::kWaveSize;
  static constexpr int kRuns = kLines * Config::kTileK / kRun / kThreads;  ///< A thread's, a step.
  static_assert(kRuns > 0, "the tile is too small for its threads");

  using Bytes = Raw<kRun * sizeof(Element)>;

  WAVEMM_DEVICE static u32 thread() { return wave::thread_index() % kThreads; }

  /// The start of the last run across the tile's lines.
  WAVEMM_DEVICE static int last_line(i64 lines_left) {
    return static_cast<int>(smaller<i64>(lines_left, kLines) - 1) & (kDenseK ? ~0 : -kRun);
  }
};

// For the loaders, an operand's rows are its lines, and its columns are k. A run lies at the sum of
// a thread's place and a constant. Lines past the last load as the last, and are never stored.

/// An operand that is read 16 bytes at a time, as it lies.
template <class Side>
class DenseSource {
  using T = typename Side::Element;

 public:
  WAVEMM_DEVICE DenseSource(const Factor& operand, i64 batch, i64 first_line, i64 lines,
                            i64 first_k)
      : origin_(static_cast<const char*>(operand.data) +
                (batch * operand.batch_stride + first_line * operand.row_stride +
                 first_k * operand.col_stride) *
                    i64{sizeof(T)}),
        line_stride_((Side::kDenseK ? operand.row_stride : 1) * i64{sizeof(T)}),
        k_stride_((Side::kDenseK ? 1 : operand.col_stride) * i64{sizeof(T)}),
        step_bytes_(static_cast<u32>(operand.col_stride * Side::kTileK * sizeof(T))),
        last_line_(Side::last_line(lines - first_line)) {}

  [[nodiscard]] WAVEMM_DEVICE const char* run(u32 step, coordinate own, coordinate constant) const {
    const u32 offset =
        smaller(own.row + constant.row, last_line_) * static_cast<u32>(line_stride_) +
        own.col * static_cast<u32>(k_stride_);
    return origin_ + (i64{step} * Side::kTileK + constant.col) * k_stride_ + offset;
  }
  [[nodiscard]] WAVEMM_DEVICE auto load(u32 step, coordinate own, coordinate constant) const {
    return load_aligned<typename Side::Bytes>(run(step, own, constant));
  }

  [[nodiscard]] WAVEMM_DEVICE bool has_line(int line) const { return line <= last_line_; }
  /// Never a constant to the compiler, which would fold it into offsets and keep two pointers.
  [[nodiscard]] WAVEMM_DEVICE u32 step_bytes() const { return step_bytes_; }

 private:
  const char* origin_;
  i64 line_stride_, k_stride_;  ///< In bytes.
  u32 step_bytes_;
  int last_line_;
};

/// Any operand, by elements. With gates, B's lines take turns from its two halves.
template <class Side>
class GatheredSource {
 public:
  WAVEMM_DEVICE GatheredSource(const Factor& operand, i64 batch, i64 first_line, i64 lines,
                               i64 first_k)
      : reader_(operand, batch, first_line >> kPaired, first_k),
        up_offset_(operand.up_offset),
        last_line_(Side::last_line(lines - first_line)) {}

  [[nodiscard]] WAVEMM_DEVICE auto load(u32 step, coordinate own, coordinate constant) const {
    const int line = smaller(own.row + constant.row, last_line_);
    const auto value = reader_.at(kPaired != 0 ? line / 2 + i64{line % 2} * up_offset_ : line,
                                  i64{step} * Side::kTileK + own.col + constant.col);
    return bit_cast<typename Side::Bytes>(convert<typename Side::Element>(value));
  }

 private:
  static constexpr int kPaired = Side::kIsB && Side::kGates ? 1 : 0;

  Reader<typename Side::Given, typename Side::Element, Side::kIsB> reader_;
  u32 up_offset_;
  int last_line_;
};

template <class Side>
using Source = Either<Side::kGathers, GatheredSource<Side>, DenseSource<Side>>;

}  // namespace wavemm::kernels::tiled
