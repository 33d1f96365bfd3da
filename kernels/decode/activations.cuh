// A's way through two stages in shared memory.
#pragma once

#include "kernels/decode/block.cuh"
#include "kernels/tiled/direct_copy.cuh"

namespace wavemm::kernels::decode {

/// A stage is each slice of each row. In a slice, the holders' runs take turns 16 bytes at a time,
/// so that lanes which read together are in different banks. Rows past the last read as the last.
template <class Config>
class Activations {
  using B = Block<Config>;
  using Lanes = Renumbered<typename B::FragmentOfActivations, false>;
  static constexpr u32 kHolders = Lanes::kHolders, kPieces = 2 * B::kSlice / 16;
  static constexpr u32 kRowBytes = 16 * (kPieces + kHolders);
  static constexpr u32 kSliceBytes = B::kTileM * kRowBytes, kStageBytes = B::kWavesK * kSliceBytes;
  static_assert(kRowBytes <= DecodeShape::kMostRowBytes);

 public:
  WAVEMM_DEVICE Activations(const DecodeArguments& args, const GroupJob& tile)
      : args_(args),
        first_(reinterpret_cast<const char*>(args.a.at<u16>(tile.group, tile.row, 0))),
        rows_(smaller<u32>(B::kTileM, tile.end_row - tile.row)) {}

  /// The waves that share a slice copy it.
  WAVEMM_DEVICE void start(u32 step) const {
    constexpr u32 kRowsApart = B::kThreads / B::kWavesK / kPieces;
    const u32 member = B::wave_n() * wave::kWaveSize + wave::lane_index(), place = member % kPieces;
    const u32 piece = place % kHolders * (kPieces / kHolders) + place / kHolders;
    const char* source = first_ + (B::slice_of(step) * kPieces + piece) * u64{16};
    char* target = slice_in(step) + place * 16;
    const auto row_bytes = static_cast<u32>(2 * args_.a.row_stride);
    WAVEMM_UNROLL
    for (u32 first = 0; first < B::kTileM; first += kRowsApart) {
      const u32 row = first + member / kPieces;
      const bool wanted = row < rows_ && B::slice_of(step) < args_.slices;
      if constexpr (WAVEMM_SM != 0) {
        tiled::DirectCopy::start_if(
            wanted, {target + member / kPieces * kRowBytes, static_cast<int>(first * kRowBytes)},
            source + row * row_bytes, true);
      } else if (wanted) {
        store_aligned(target + row * kRowBytes, load_aligned<Raw<16>>(source + row * row_bytes));
      }
    }
    if constexpr (WAVEMM_SM != 0) tiled::DirectCopy::end_group();
  }

  /// Before the barrier after which a step is read.
  WAVEMM_DEVICE static void finish() {
    if constexpr (WAVEMM_SM != 0) tiled::DirectCopy::await<0>();
  }

  /// The `nth` 16 rows.
  [[nodiscard]] WAVEMM_DEVICE auto fragment(u32 step, int nth, int part) const {
    constexpr int kPiecesInLine = Lanes::kWordsInLine / 4;
    u32 words[Lanes::kWords];
    WAVEMM_UNROLL
    for (int i = 0; i < Lanes::kWords / 4; ++i) {
      const u32 row = smaller<u32>(16 * nth + Lanes::own_line(i / kPiecesInLine), rows_ - 1);
      const u32 place = (part * kPiecesInLine + i % kPiecesInLine) * kHolders + Lanes::holder();
      wave::detail::write(words + 4 * i,
                          load_aligned<Raw<16>>(slice_in(step) + row * kRowBytes + place * 16));
    }
    return Lanes::from(words);
  }

 private:
  WAVEMM_DEVICE static char* slice_in(u32 step) {
    return static_cast<char*>(wave::dynamic_shared_memory()) + step % 2 * kStageBytes +
           B::wave_k() * kSliceBytes;
  }

  const DecodeArguments& args_;
  const char* first_;
  u32 rows_;
};

}  // namespace wavemm::kernels::decode
