// A thread's lines of A or B, read from global memory straight into its registers.
#pragma once

#include "kernels/small/access.cuh"
#include "kernels/small/block.cuh"

namespace wavemm::kernels::small {

/// Of each step, a thread takes kDepth elements of each line, kApart apart. Whatever lies past an
/// edge repeats the last line or element, so that no load has a condition and all fly together.
template <class Side>
class Strands {
  using Element = typename Side::Element;
  using Sum = sum_t<Element>;
  static constexpr int kCount = Side::kShare, kShares = Side::kLines / kCount;
  static constexpr u32 kApart = shape_of<Side>().parts();

 public:
  static constexpr int kDepth = Side::kTileK / kApart;

  struct Step {
    Sum values[kCount][kDepth];
  };

  /// The block has `lines` from `first_line` on, and the thread that `place` among their shares.
  WAVEMM_DEVICE Strands(const SmallWalk& walk, i64 batch, i64 first_line, int lines, int place)
      : bytes_(walk.bytes) {
    const char* first = static_cast<const char*>(bytes_.data) + batch * bytes_.batch_stride;
    if (bytes_.indirect) first = *reinterpret_cast<const char* const*>(first);
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const i64 line = first_line + smaller(place + i * kShares, lines - 1);
      lines_[i] = settled(first + bytes_.offset +
                          line * (Side::kDenseK ? bytes_.row_stride : bytes_.col_stride));
    }
  }

  WAVEMM_DEVICE void prefetch_at(i64 k) const {
    WAVEMM_UNROLL
    for (const char* line : lines_) prefetch(line + k * k_stride());
  }

  /// The thread's `part` of the step that starts at `first_k`. It is zero from `depth` on.
  [[nodiscard]] WAVEMM_DEVICE Step read(i64 first_k, u32 part, u32 depth) const {
    Step step;
    WAVEMM_UNROLL
    for (u32 j = 0; j < kDepth; ++j) {
      const u32 k = part + j * kApart;
      const i64 to_k = first_k * k_stride() + smaller(k, depth - 1) * k_stride();
      WAVEMM_UNROLL
      for (int i = 0; i < kCount; ++i) {
        const Sum value = Side::factor(load_element<Element>(lines_[i] + to_k));
        step.values[i][j] = k < depth ? value : Sum{};
      }
    }
    return step;
  }

 private:
  [[nodiscard]] WAVEMM_DEVICE i64 k_stride() const {
    return Side::kDenseK ? bytes_.col_stride : bytes_.row_stride;
  }

  const Strided& bytes_;
  const char* lines_[kCount];
};

}  // namespace wavemm::kernels::small
