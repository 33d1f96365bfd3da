// Copies steps of A or B into shared memory, in the widest pieces that its alignment allows.
#pragma once

#include "kernels/small/access.cuh"
#include "kernels/small/block.cuh"

namespace wavemm::kernels::small {

/// A job's last step may be short, and goes first, when what it leaves of its stage is still zero.
/// So steps are asked for by their turn. Nothing outside the operand is read.
template <class Side>
class Loader {
  using Axis = SmallWalk::Axis;
  static constexpr int kElementBytes = sizeof(typename Side::Element);
  static constexpr bool kDenseK = Side::kDenseK;
  /// A piece is one element, or this, or 16 bytes. NVIDIA copies the last two directly.
  static constexpr int kWordBytes = kElementBytes < 4 ? 4 : kElementBytes;
  static constexpr bool kCopiesDirectly = WAVEMM_SM != 0;

 public:
  /// The block's lines start at `first_line`.
  WAVEMM_DEVICE Loader(const SmallWalk& walk, const Region& region, i64 first_line, int lines,
                       const Job& job, int last_depth)
      : walk_(walk), last_step_(job.steps - 1) {
    const auto [rest, piece] = walk.pieces.divide(thread<Side>());
    const Divisor::Result place =
        Side::kMatrices > 1 ? walk.rows.divide(rest) : Divisor::Result{0, rest};
    const u32 matrix = place.quotient, row = place.remainder, col = piece * walk.piece_elements;
    const auto hops_within = [&](int depth) {
      const int cols = (kDenseK ? depth : lines) - static_cast<int>(col);
      const int rows = (kDenseK ? lines : depth) - static_cast<int>(row);
      const int matrices = region.matrices - static_cast<int>(matrix);
      const int along = walk.axis == Axis::pieces                         ? cols
                        : walk.axis == Axis::rows || Side::kMatrices == 1 ? rows
                                                                          : matrices;
      const u32 count = walk.hop.divide(along - 1).quotient + 1;
      const bool inside = smaller(smaller(cols, rows), matrices) > 0;
      return inside && thread<Side>() < walk.threads ? static_cast<int>(count) : 0;
    };
    hops_ = last_hops_ = settled(hops_within(last_depth));
    if (job.steps > 1) hops_ = settled(hops_within(Side::kTileK));

    const Strided& bytes = walk.bytes;
    const char* first = static_cast<const char*>(bytes.data) + region.batch * bytes.batch_stride +
                        matrix * bytes.batch_stride;
    if (bytes.indirect && hops_ > 0) first = *reinterpret_cast<const char* const*>(first);
    const i64 of_block = bytes.offset +
                         first_line * (kDenseK ? bytes.row_stride : bytes.col_stride) +
                         job.first_step * walk.step_bytes;
    source_ = settled(first + of_block + row * bytes.row_stride + col * bytes.col_stride);
    target_ = shared_address(Side::stage(0) + matrix * Side::kMatrixBytes + row * Side::kRowBytes +
                             col * kElementBytes);
  }

  /// Zeros the first stages, for a block whose copies do not fill them.
  WAVEMM_DEVICE static void clear(u32 stages) {
    WAVEMM_UNROLL_BY(1)
    for (u32 at = thread<Side>() * 16; at < stages * Side::kStageBytes; at += Side::kThreads * 16) {
      store_aligned(Side::stage(0) + at, Raw<16>{});
    }
  }

  /// Neighbours whose pieces share a sector of 32 bytes take their hops in turn.
  WAVEMM_DEVICE void prefetch_step(u32 turn) const {
    const int sharing = piece_bytes() < 4 ? 16 : piece_bytes() < 16 ? 4 : 2;
    WAVEMM_UNROLL_BY(1)
    for (int hop = thread<Side>() & (sharing - 1); hop < hops(turn); hop += sharing) {
      prefetch(source(turn) + static_cast<u32>(hop) * walk_.hop_global_bytes);
    }
  }

  /// On NVIDIA, begins direct copies, or else a prefetch of pieces that are too narrow for them.
  WAVEMM_DEVICE void start([[maybe_unused]] u32 turn, [[maybe_unused]] u32 stage) const {
    if constexpr (kCopiesDirectly) {
      if (piece_bytes() == 16) return copy_directly<16>(cursor(turn, stage));
      if (piece_bytes() == kWordBytes) return copy_directly<kWordBytes>(cursor(turn, stage));
      if (kElementBytes < 4) prefetch_step(turn);
    }
  }

  /// Copies whatever start() does not.
  WAVEMM_DEVICE void finish([[maybe_unused]] u32 turn, [[maybe_unused]] u32 stage) const {
    if constexpr (!kCopiesDirectly) {
      if (piece_bytes() == 16) return copy_through_registers<16, 4>(cursor(turn, stage));
      if (piece_bytes() == kWordBytes)
        return copy_through_registers<kWordBytes, 8>(cursor(turn, stage));
    }
    if constexpr (kElementBytes < 4) {
      if (piece_bytes() == kElementBytes)
        copy_through_registers<kElementBytes, 16>(cursor(turn, stage));
    }
  }

 private:
  /// A thread's next piece, and how many it has left.
  struct Cursor {
    const char* from;
    SharedAddress to;
    int left;
  };

  [[nodiscard]] WAVEMM_DEVICE u32 piece_bytes() const {
    return walk_.piece_elements * kElementBytes;
  }
  [[nodiscard]] WAVEMM_DEVICE int hops(u32 turn) const { return turn == 0 ? last_hops_ : hops_; }
  [[nodiscard]] WAVEMM_DEVICE const char* source(u32 turn) const {
    return source_ + (turn == 0 ? last_step_ : turn - 1) * walk_.step_bytes;
  }
  [[nodiscard]] WAVEMM_DEVICE Cursor cursor(u32 turn, u32 stage) const {
    return {source(turn), target_ + stage * Side::kStageBytes, hops(turn)};
  }

  template <int kBytes>
  WAVEMM_DEVICE void copy_directly(Cursor at) const {
    constexpr int kBatch = 4;
    WAVEMM_UNROLL_BY(1)
    for (; at.left > 0; at.left -= kBatch) {
      WAVEMM_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        start_copy_if<kBytes>(i < at.left, at.to, at.from);
        at.from += walk_.hop_global_bytes;
        at.to += walk_.hop_shared_bytes;
      }
    }
  }

  template <int kBytes, int kBatch>
  WAVEMM_DEVICE void copy_through_registers(Cursor at) const {
    WAVEMM_UNROLL_BY(1)
    for (; at.left > kBatch / 2; at.left -= kBatch) {
      copy_batch<kBytes, kBatch>(at);
      at.from += kBatch * walk_.hop_global_bytes;
      at.to += kBatch * walk_.hop_shared_bytes;
    }
    if (at.left > 0) copy_batch<kBytes, kBatch / 2>(at);
  }

  /// A short batch repeats its last piece. With conditions, loads would not be in flight together.
  template <int kBytes, int kBatch>
  WAVEMM_DEVICE void copy_batch(const Cursor& at) const {
    const u32 last = at.left - 1;
    Piece<kBytes> pieces[kBatch];
    WAVEMM_UNROLL
    for (u32 i = 0; i < kBatch; ++i) {
      pieces[i] = load<kBytes>(at.from + smaller(i, last) * walk_.hop_global_bytes);
    }
    // Backwards, or a store would come between the loads, and wait for its own.
    WAVEMM_UNROLL
    for (u32 i = kBatch; i-- > 0;) {
      store_if<kBytes>(true, at.to + smaller(i, last) * walk_.hop_shared_bytes, pieces[i]);
    }
  }

  const SmallWalk& walk_;
  u32 last_step_;
  int hops_, last_hops_;
  const char* source_;    ///< This thread's first piece of the job's first step.
  SharedAddress target_;  ///< Its place in the first stage.
};

}  // namespace wavemm::kernels::small
