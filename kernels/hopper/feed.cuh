#pragma once

#include "kernels/hopper/ptx.cuh"

namespace wavemm::kernels::hopper {

/// A block's share of the loads of one tile of A or B, whose lines are A's rows or B's columns. If
/// kPeers blocks need the tile, each loads a part for all, which divides the traffic from L2.
///
/// Lines outside the matrix are not loaded. What lies in their place feeds only sums that are never
/// stored.
template <bool kDenseK, int kLines, int kPeers>
class Feed {
 public:
  WAVEMM_DEVICE Feed(const InputMaps& maps, u32 peer, u32 batch, u32 first_line, i64 lines)
      : first_row_(static_cast<int>(peer) * kBoxRows),
        inside_(static_cast<int>(lines) - static_cast<int>(first_line)),
        map_(kDenseK && inside_ - first_row_ < kBoxRows ? maps.last : maps.full),
        batch_(batch),
        first_line_(first_line) {}

  /// What lands in this block at each step, from all peers.
  [[nodiscard]] WAVEMM_DEVICE u32 bytes() const {
    const int lines = inside_ < 0 ? 0 : smaller(inside_, kLines);
    return (kDenseK ? lines : (lines + kBoxLines - 1) / kBoxLines * kBoxLines) *
           HopperShape::kRowBytes;
  }

  WAVEMM_DEVICE void load(u32 tile, u32 barrier, u32 k) const {
    for_each_box(k, [&](int row, ptx::Corner corner) {
      const u32 target = tile + row * HopperShape::kRowBytes;
      if constexpr (kPeers > 1) {
        ptx::multicast_box(target, map_, corner, barrier, (1 << kPeers) - 1);
      } else {
        ptx::load_box(target, map_, corner, barrier);
      }
    });
  }

  WAVEMM_DEVICE void prefetch(u32 k) const {
    for_each_box(k, [&](int /*row*/, ptx::Corner corner) { ptx::prefetch_box(map_, corner); });
  }

 private:
  static constexpr int kBoxLines = kDenseK ? kLines : HopperShape::kStep;
  static constexpr int kBoxRows = kBoxLines / kPeers;

  /// See wgmma::Tile for what the rows hold.
  template <class Visit>
  WAVEMM_DEVICE void for_each_box(u32 k, Visit visit) const {
    if constexpr (kDenseK) {
      if (first_row_ < inside_) visit(first_row_, {k, first_line_ + first_row_, batch_});
    } else {
#pragma unroll
      for (int line = 0; line < kLines; line += kBoxLines) {
        if (line < inside_) visit(line + first_row_, {first_line_ + line, k + first_row_, batch_});
      }
    }
  }

  int first_row_;
  int inside_;  ///< Lines from the tile's first to the matrix's end.
  const TensorMap& map_;
  u32 batch_, first_line_;
};

/// B's gates, and the columns that they multiply, as one tile.
template <class Half, int kLines>
struct GatedFeed {
  Half gates, values;

  [[nodiscard]] WAVEMM_DEVICE u32 bytes() const { return kLines * HopperShape::kRowBytes; }
  WAVEMM_DEVICE void load(u32 tile, u32 barrier, u32 k) const {
    gates.load(tile, barrier, k);
    values.load(tile + bytes() / 2, barrier, k);
  }
  WAVEMM_DEVICE void prefetch(u32 k) const {
    gates.prefetch(k);
    values.prefetch(k);
  }
};

}  // namespace wavemm::kernels::hopper
