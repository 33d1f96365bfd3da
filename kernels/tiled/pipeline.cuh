// The loop over k: all waves load one step of A and B while they multiply an earlier one.
#pragma once

#include "kernels/tiled/direct_loader.cuh"
#include "kernels/tiled/register_loader.cuh"
#include "kernels/tiled/wave_tile.cuh"

namespace wavemm::kernels::tiled {

/// A block's part of a product: a tile, and some steps of the `depth` that follows `first_k`.
struct Span {
  u32 batch;
  i64 row, end_row, col;
  i64 first_k, depth;
  u32 first_step, steps;
  u32 stagger;
};

/// A job's last step, which alone may be short, goes first. So the loops check nothing.
template <class Config>
class Pipeline {
 public:
  WAVEMM_DEVICE Pipeline(const TiledArguments& args, const Span& span)
      : a_(args.a, span.batch, span.row, span.end_row, span.first_k),
        b_(args.b, span.batch, span.col, args.output.n * (Config::kGates ? 2 : 1), span.first_k),
        first_(span.first_step),
        last_(span.first_step + span.steps - 1),
        stagger_(span.stagger),
        last_depth_(static_cast<int>(smaller<i64>(span.depth - i64{last_} * kTileK, kTileK))) {}

  /// When it returns, no wave uses shared memory.
  WAVEMM_DEVICE void add_to(WaveTile<Config>& sums) const {
    if constexpr (kDirect) {
      with_direct_copies(sums);
    } else {
      through_registers(sums);
    }
    if (kStages > 1) wave::synchronize_workgroup();
  }

 private:
  using SideA = Side<Config, false>;
  using SideB = Side<Config, true>;
  using Operands = typename WaveTile<Config>::Operands;
  static constexpr int kTileM = Config::kTileM, kTileN = Config::kTileN, kTileK = Config::kTileK;
  static constexpr int kStages = Config::kStages, kSlices = WaveTile<Config>::kSlices;
  static constexpr int kLineBytes = kTileK * sizeof(typename SideA::Element);
  static constexpr int kAhead = kStages - 1;
  static constexpr bool kDirect = kStages > TiledShape::kMostStagesThroughRegisters;

  using LoaderA = Either<kDirect, DirectLoader<SideA>, RegisterLoader<SideA>>;
  using LoaderB = Either<kDirect, DirectLoader<SideB>, RegisterLoader<SideB>>;

  /// The next step is on its way to registers while this one is multiplied.
  WAVEMM_DEVICE void through_registers(WaveTile<Config>& sums) const {
    LoaderA a(a_);
    LoaderB b(b_);
    a.fetch_short(last_, last_depth_);
    b.fetch_short(last_, last_depth_);
    int stage = 0;
    u32 left = last_ - first_;
    u32 next = first_ + (stagger_ < left ? stagger_ : 0);
    WAVEMM_UNROLL_BY(1)
    do {
      a.put(at<SideA>(a_in(stage)));
      b.put(at<SideB>(b_in(stage)));
      wave::synchronize_workgroup();
      if (left > 0) {
        a.fetch(next);
        b.fetch(next);
      }
      WAVEMM_UNROLL
      for (int slice = 0; slice < kSlices; ++slice) sums.multiply(operands_of(stage, slice));
#if WAVEMM_RDNA3 || WAVEMM_RDNA4
      // A barrier here awaits the global loads too, so it must not move above any product.
      __builtin_amdgcn_sched_barrier(0);
#endif
      if (kStages == 1) wave::synchronize_workgroup();
      stage ^= kStages - 1;
      next = next + 1 == last_ ? first_ : next + 1;
    } while (left-- > 0);
  }

  /// All stages but one are on their way, and the registers that this frees hold the next slice.
  WAVEMM_DEVICE void with_direct_copies(WaveTile<Config>& sums) const {
    static_assert(kSlices > 1, "tile_k is only one instruction deep");
    LoaderA a(a_, first_);
    LoaderB b(b_, first_);
    a.copy_short(a_in(0), last_, last_depth_);
    b.copy_short(b_in(0), last_, last_depth_);
    u32 left = last_ - first_;
    // A branch around the slice that is loaded past the last step would cost more than the load.
    if (left < kAhead) {
      a.copy_short(a_in(left + 1), last_, 0);
      b.copy_short(b_in(left + 1), last_, 0);
    }
    DirectCopy::end_group();
    WAVEMM_UNROLL_BY(1)
    for (u32 stage = 1; stage < kAhead; ++stage) {
      a.copy(a_in(stage), stage <= left);
      b.copy(b_in(stage), stage <= left);
      DirectCopy::end_group();
    }
    DirectCopy::await<kAhead - 1>();
    wave::synchronize_workgroup();

    Operands operands[2] = {operands_of(0, 0)};
    WAVEMM_UNROLL_BY(1)
    while (steps_from<0>(sums, operands, a, b, left)) {
    }
  }

  /// A step for each stage, so that all addresses in shared memory are constant offsets. Returns
  /// whether any are left.
  template <int kStage>
  WAVEMM_DEVICE static bool steps_from(WaveTile<Config>& sums, Operands (&operands)[2], LoaderA& a,
                                       LoaderB& b, u32& left) {
    constexpr int kFreed = (kStage + kAhead) % kStages;
    WAVEMM_UNROLL
    for (int slice = 0; slice < kSlices - 1; ++slice) {
      operands[(slice + 1) % 2] = operands_of(kStage, slice + 1);
      a.copy(a_in(kFreed), left >= kAhead, {slice, kSlices - 1}, {kStage, kStages});
      b.copy(b_in(kFreed), left >= kAhead, {slice, kSlices - 1}, {kStage, kStages});
      sums.multiply(operands[slice % 2]);
    }
    DirectCopy::end_group();
    DirectCopy::await<kAhead - 1>();
    wave::synchronize_workgroup();
    operands[0] = operands_of((kStage + 1) % kStages, 0);
    sums.multiply(operands[1]);
    if (left-- == 0) return false;
    if constexpr (kStage + 1 < kStages) return steps_from<kStage + 1>(sums, operands, a, b, left);
    return true;
  }

  // Offsets in shared memory.
  WAVEMM_DEVICE static int a_in(int stage) { return stage * (kTileM + kTileN) * kLineBytes; }
  WAVEMM_DEVICE static int b_in(int stage) { return a_in(stage) + kTileM * kLineBytes; }
  template <class Of>
  WAVEMM_DEVICE static auto* at(int offset) {
    return reinterpret_cast<typename Of::Element*>(
        static_cast<char*>(wave::dynamic_shared_memory()) + offset);
  }

  WAVEMM_DEVICE static Operands operands_of(int stage, int slice) {
    using StageA = typename LoaderA::template Stage<false>;
    using StageB = typename LoaderB::template Stage<true>;
    return WaveTile<Config>::template load<StageA, StageB>(at<SideA>(a_in(stage)),
                                                           at<SideB>(b_in(stage)), slice);
  }

  Source<SideA> a_;
  Source<SideB> b_;
  u32 first_, last_, stagger_;
  int last_depth_;
};

}  // namespace wavemm::kernels::tiled
