// What the parts of the decode kernel know of their block.
#pragma once

#include "kernels/decode/arguments.hpp"
#include "kernels/numbers.cuh"
#include "wavemm/wave/wave.hpp"

namespace wavemm::kernels::decode {

/// A product is the same for any order of k that its factors share. So whatever k a fragment's map
/// gives a lane, this takes the lane to hold neighbours: the kHolders lanes that hold a line have
/// one run each.
template <class Fragment, bool kLinesAreRows>
struct Renumbered {
  using Map = typename Fragment::map_type;
  static constexpr int kWords = Map::kSlots / 2;

  WAVEMM_HOST_DEVICE static constexpr int line(wave::coordinate at) {
    return kLinesAreRows ? at.row : at.col;
  }
  WAVEMM_HOST_DEVICE static constexpr int k(wave::coordinate at) {
    return kLinesAreRows ? at.col : at.row;
  }

  /// The bits of a lane's number that tell the holders of a line apart.
  WAVEMM_HOST_DEVICE static constexpr int holder_bits() {
    int mask = 0;
    for (int bit = 1; bit < wave::kWaveSize; bit *= 2) mask |= k(Map::of_lane(bit)) != 0 ? bit : 0;
    return mask;
  }
  static constexpr int kHolderBits = holder_bits();
  static constexpr int kHolders = 1 << wave::detail::count_bits(kHolderBits);
  static constexpr int kWordsInLine = 16 / kHolders, kLines = kWords / kWordsInLine;

  WAVEMM_DEVICE static int holder() {
    return (wave::lane_index() & kHolderBits) / wave::detail::lowest_bit(kHolderBits | 64);
  }
  /// A lane has one line, or two that are 8 apart.
  WAVEMM_DEVICE static int own_line(int nth) {
    return line(Map::of_lane(wave::lane_index())) + 8 * nth;
  }

  /// `words` are pairs of elements, by line and then along k.
  WAVEMM_DEVICE static Fragment from(const u32 (&words)[kWords]) {
    constexpr Order kOrder = order();
    u32 in_slots[kWords];
    WAVEMM_UNROLL
    for (int i = 0; i < kWords; ++i) in_slots[i] = words[kOrder.sources[i]];
    return wave::detail::read<Fragment>(in_slots);
  }

 private:
  struct Order {
    int sources[kWords];
  };

  WAVEMM_HOST_DEVICE static constexpr Order order() {
    Order made{};
    for (int i = 0; i < kWords * kWords; ++i) {
      const wave::coordinate own = Map::of_slot(i / kWords * 2),
                             other = Map::of_slot(i % kWords * 2);
      const bool earlier =
          line(other) < line(own) || (line(other) == line(own) && k(other) < k(own));
      made.sources[i / kWords] += earlier ? 1 : 0;
    }
    return made;
  }
};

template <class Config>
struct Block {
  using Number = typename Config::Input;
  using FragmentOfWeights = wave::fragment<wave::matrix_a, 16, 16, 32, Number>;
  using FragmentOfActivations = wave::fragment<wave::matrix_b, 16, 16, 32, Number>;

  static constexpr int kTileM = Config::kTileM, kTileN = Config::kTileN;
  static constexpr int kSlice = DecodeShape::kSlice, kParts = kSlice / 32;
  static constexpr int kWavesK = Config::kTileK / kSlice;
  static constexpr int kThreads = kTileN / Config::kShareN * kWavesK * wave::kWaveSize;

  // Neighbouring waves read neighbouring slices of the same lines.
  WAVEMM_DEVICE static u32 wave_k() { return wave::thread_index() / wave::kWaveSize % kWavesK; }
  WAVEMM_DEVICE static u32 wave_n() { return wave::thread_index() / wave::kWaveSize / kWavesK; }
  WAVEMM_DEVICE static u32 slice_of(u32 step) { return step * kWavesK + wave_k(); }
};

}  // namespace wavemm::kernels::decode
