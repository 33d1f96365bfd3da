// A wave's part of its block's tile.
#pragma once

#include "kernels/epilogue.cuh"
#include "kernels/tiled/swizzled.cuh"

namespace wavemm::kernels::tiled {

/// The sums are bands of 16 rows, which need one band of A at a time, and leave one at a time.
template <class Config, class Held = typename Config::Sum>
class WaveTile {
  using Input = typename Config::Input;
  using InputB = typename Config::InputB;
  static constexpr int kRows = Config::kTileM / Config::kWavesM;
  static constexpr int kCols = Config::kTileN / Config::kWavesN;
  static constexpr int kBand = TiledShape::kBandRows, kBands = kRows / kBand;

  template <class Use, int kK, class T, int kHeight = kBand>
  using Fragment = wave::fragment<Use, kHeight, kCols, kK, T>;
  /// The least of k with which a lane loads as widely as it can.
  static constexpr int kDepth =
      Fragment<wave::matrix_a, Config::kTileK, Input>::map_type::Atom::kCols;

 public:
  using Sum = sum_t<Held>;
  static constexpr int kSlices = Config::kTileK / kDepth;
  static_assert(kSlices > 0, "tile_k is less than an instruction's");

  struct Fragments {
    Fragment<wave::matrix_a, kDepth, Input> a[kBands];
    Fragment<wave::matrix_b, kDepth, InputB> b;
  };
  /// One slice of a step, as words: nvcc would carry 16-bit elements around a loop one by one.
  struct Operands {
    u32 words[sizeof(Fragments) / 4];
  };

  WAVEMM_DEVICE WaveTile() {
    WAVEMM_UNROLL
    for (auto& band : bands_) wave::fill_fragment(band, 0);
  }

  template <class StageA, class StageB>
  WAVEMM_DEVICE static Operands load(storage_t<Input>* a, storage_t<InputB>* b, int slice) {
    Fragments operands;
    const int zero = fresh_zero();
    StageB{b, zero, {0, origin().col}, {slice * kDepth, 0}}.load(operands.b);
    WAVEMM_UNROLL
    for (int i = 0; i < kBands; ++i) {
      StageA{a, zero, {origin().row, 0}, {i * kBand, slice * kDepth}}.load(operands.a[i]);
    }
    return bit_cast<Operands>(operands);
  }

  WAVEMM_DEVICE void multiply(const Operands& words) {
    const auto operands = bit_cast<Fragments>(words);
    if constexpr (WAVEMM_SM && wave::kOnMatrixUnit<Input>) {
      // As one product, each piece of B meets every band in turn, and is read from registers once.
      auto sums = bit_cast<Fragment<wave::accumulator, 1, Held, kRows>>(bands_);
      wave::mma_sync(sums, bit_cast<Fragment<wave::matrix_a, kDepth, Input, kRows>>(operands.a),
                     bit_cast<Fragment<wave::matrix_b, kDepth, InputB, kRows>>(operands.b), sums);
      wave::detail::write(bands_, sums);
    } else {
      WAVEMM_UNROLL
      for (int i = 0; i < kBands; ++i)
        wave::mma_sync(bands_[i], operands.a[i], operands.b, bands_[i]);
    }
  }

  /// Adds another's sums, each times `scale_at(its place in the block's tile)`.
  template <class Other, class ScaleAt>
  WAVEMM_DEVICE void add_scaled(const Other& other, ScaleAt scale_at) {
    using Band = Fragment<wave::accumulator, 1, Held>;
    WAVEMM_UNROLL
    for (int i = 0; i < kBands * Band::num_elements; ++i) {
      const int band = i / Band::num_elements, slot = i % Band::num_elements;
      const coordinate at = Band::position(slot);
      bands_[band].x[slot] +=
          scale_at(coordinate{origin().row + band * kBand + at.row, origin().col + at.col}) *
          static_cast<Held>(other.bands_[band].x[slot]);
    }
  }

  // A lane drains a band as kRuns runs in a column, kRowsApart.
  static constexpr int kWidth = 32 / sizeof(Sum), kPerRow = kCols / kWidth;
  static constexpr int kRowsApart = smaller(wave::kWaveSize / kPerRow, kBand),
                       kRuns = kBand / kRowsApart;
  static_assert(kRowsApart > 0, "a wave's tile is too wide");

  /// For each band, calls `take(place of this lane's first run in the block's tile, runs)`, where
  /// `runs(i)` reads the i-th. They pass through shared memory, so that neighbouring lanes get
  /// neighbouring runs on any GPU.
  template <class Take>
  WAVEMM_DEVICE void drain(void* shared, Take take) const {
    WAVEMM_UNROLL_BY(1)
    for (int i = 0; i < kBands; ++i) {
      const Swizzled<Sum, kCols, true, SumSwizzle> band{
          static_cast<Sum*>(shared) + wave_index() * kBand * kCols, fresh_zero()};
      // Registers cannot be indexed at run time, and `take` is too long to repeat.
      WAVEMM_UNROLL
      for (int j = 0; j < kBands; ++j) {
        if (i == j)
          band.store(wave::apply_fragment<Fragment<wave::accumulator, 1, Sum>>(bands_[j]));
      }
      wave::synchronize_wave();
      const auto lane = static_cast<u32>(wave::lane_index() + band.zero);
      const coordinate at{static_cast<int>(lane / kPerRow),
                          static_cast<int>(lane % kPerRow * kWidth)};
      if (at.row < kBand) {
        take(coordinate{origin().row + i * kBand + at.row, origin().col + at.col}, [&](int run) {
          Run<Sum, kWidth> sums;
          WAVEMM_UNROLL
          for (int first = 0; first < kWidth; first += kWidth / 2) {
            sums.load_piece(first, band.address(at, {run * kRowsApart, first}));
          }
          return sums;
        });
      }
      wave::synchronize_wave();
    }
  }

 private:
  template <class, class>
  friend class WaveTile;

  WAVEMM_DEVICE static int wave_index() {
    constexpr u32 kWaves = Config::kWavesM * Config::kWavesN;
    return static_cast<int>(wave::thread_index() / wave::kWaveSize % kWaves);
  }
  WAVEMM_DEVICE static coordinate origin() {
    constexpr int kWavesN = Config::kWavesN;
    return {wave_index() / kWavesN * kRows, wave_index() % kWavesN * kCols};
  }

  Fragment<wave::accumulator, 1, Held> bands_[kBands];
};

}  // namespace wavemm::kernels::tiled
