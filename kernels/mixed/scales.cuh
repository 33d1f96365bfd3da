// The scales and zero points of a lane's two lines of weights.
#pragma once

#include "kernels/mixed/work.cuh"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels::mixed {

/// A span is kScaleSpan weights of a line, which share them. The four lanes that hold a line take
/// turns to load a step's spans, a step ahead.
template <class Config>
class Scales {
  using Integer = typename Config::GivenB;
  using Number = typename Config::Input;
  static constexpr int kSpans = Config::kTileK / Config::kScaleSpan, kTurns = (kSpans + 3) / 4;

 public:
  struct OfSpan {
    Number scales[2];
    int zeros[2];
  };

  /// Lines past the last stand for it.
  WAVEMM_DEVICE Scales(const MixedArguments& args, const Work& work, u32 first_line) : args_(args) {
    const auto& [scales, zeros] = args.weights;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const u32 line = smaller<u32>(work.col + first_line + 8 * i, args.output.n - 1);
      first_scale_[i] = static_cast<int>(scales.index(work.batch, line, 0));
      first_zero_[i] = static_cast<int>(zeros.index(work.batch, line, 0) + zeros.skipped);
    }
  }

  WAVEMM_DEVICE void prefetch_step(u32 step) const {
#pragma unroll
    for (int i = 0; i < 2 * kTurns; ++i) {
      if (k_of(step, i / 2) < args_.k) prefetch(scale_at(i % 2, group_of(step, i / 2)));
    }
  }

  /// Past k they are 0, since the zeros that the copy engine puts there must not meet an infinity.
  WAVEMM_DEVICE void load_ahead(u32 step) {
    const Extra& zeros = args_.weights.zeros.values;
#pragma unroll
    for (int i = 0; i < 2 * kTurns; ++i) {
      const int group = group_of(step, i / 2);
      const bool inside = k_of(step, i / 2) < args_.k;
      next_scales_[i] = inside ? *scale_at(i % 2, group) : 0;
      if constexpr (Config::kZeros) {
        next_zeros_[i] = !inside
                             ? 0
                             : wave::detail::get<Integer>(
                                   static_cast<const storage_t<Integer>*>(zeros.data),
                                   first_zero_[i % 2] + group * static_cast<int>(zeros.col_stride));
      }
    }
  }

  /// Moves on to the step that was loaded ahead.
  WAVEMM_DEVICE void advance() {
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      scales_[turn] = next_scales_[2 * turn] | next_scales_[2 * turn + 1] << 16;
      zeros_[turn] = (next_zeros_[2 * turn] & 0xffff) | next_zeros_[2 * turn + 1] << 16;
    }
  }

  /// Those at `k + own_k` in the step, where only the first is a constant, and the second is
  /// under 64.
  [[nodiscard]] WAVEMM_DEVICE OfSpan at(int k, u32 own_k = 0) const {
    const int span = k / Config::kScaleSpan;
    const u32 loader = span % 4 + (Config::kScaleSpan < 64 ? own_k / Config::kScaleSpan : 0);
    const auto from_loader = [&](const u32* pairs) {
      return bit_cast<u32>(
          ptx::of_lane(bit_cast<f32>(pairs[span / 4]), threadIdx.x % 32 / 4 * 4 + loader));
    };
    const u32 scales = from_loader(scales_), zeros = Config::kZeros ? from_loader(zeros_) : 0;
    return {{bit_cast<Number>(static_cast<u16>(scales)),
             bit_cast<Number>(static_cast<u16>(scales >> 16))},
            {static_cast<short>(zeros), static_cast<short>(zeros >> 16)}};
  }

 private:
  WAVEMM_DEVICE static u32 k_of(u32 step, int turn) {
    return step * Config::kTileK + (4 * turn + threadIdx.x % 4) % kSpans * Config::kScaleSpan;
  }
  [[nodiscard]] WAVEMM_DEVICE int group_of(u32 step, int turn) const {
    return static_cast<int>(args_.weights.scales.depth.divide(k_of(step, turn)).quotient);
  }
  [[nodiscard]] WAVEMM_DEVICE const u16* scale_at(int line, int group) const {
    const Extra& values = args_.weights.scales.values;
    return static_cast<const u16*>(values.data) +
           (first_scale_[line] + group * static_cast<int>(values.col_stride));
  }

  const MixedArguments& args_;
  int first_scale_[2] = {}, first_zero_[2] = {};
  u32 next_scales_[2 * kTurns] = {}, next_zeros_[2 * kTurns] = {};
  u32 scales_[kTurns] = {}, zeros_[kTurns] = {};  ///< Those of both lines in each word.
};

}  // namespace wavemm::kernels::mixed
