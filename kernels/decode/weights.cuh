// B's way from integers in global memory to a fragment of numbers.
#pragma once

#include "kernels/decode/block.cuh"
#include "kernels/dequantize.cuh"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels::decode {

/// A lane's share. Lines past the last read as the last, and slices past k as the last too.
template <class Config>
class Weights {
  using B = Block<Config>;
  using Integer = typename Config::GivenB;
  using Number = typename B::Number;
  using Lanes = Renumbered<typename B::FragmentOfWeights, true>;
  static constexpr int kBits = wave::detail::kBits<Integer>, kPerWord = 32 / kBits;
  static constexpr int kLines = Config::kShareN / 16 * Lanes::kLines;
  static constexpr int kRun = B::kSlice / Lanes::kHolders;  ///< Of each line, in a step.
  static constexpr int kGroups = kRun / DecodeShape::kLeastGroup;

 public:
  struct Step {
    u32 words[kLines][kRun / kPerWord];
    Number scales[kLines][kGroups];
    int zeros[kLines][kGroups];

    /// The `nth` 16 lines.
    [[nodiscard]] WAVEMM_DEVICE auto fragment(int nth, int part) const {
      u32 pairs[Lanes::kWords];
      WAVEMM_UNROLL
      for (int i = 0; i < Lanes::kWords; ++i) {
        const int line = nth * Lanes::kLines + i / Lanes::kWordsInLine;
        const int k = 2 * (part * Lanes::kWordsInLine + i % Lanes::kWordsInLine);
        const int group = k / DecodeShape::kLeastGroup;
        pairs[i] =
            dequantized_pair<Integer>(words[line][k / kPerWord], k % kPerWord,
                                      Config::kZeros ? zeros[line][group] : 0, scales[line][group]);
      }
      return Lanes::from(pairs);
    }
  };

  WAVEMM_DEVICE Weights(const DecodeArguments& args, const GroupJob& tile) : args_(args) {
    const Factor& b = args.b;
    const i64 first_line = i64{tile.across} * B::kTileN;
    const int last = static_cast<int>(smaller<i64>(args.output.n - first_line, B::kTileN)) - 1;
    first_ = static_cast<const char*>(b.data) +
             (b.start(tile.group) + first_line * b.row_stride) * kBits / 8;
    WAVEMM_UNROLL
    for (int i = 0; i < kLines; ++i) {
      const int line = smaller<int>(B::wave_n() * Config::kShareN + i / Lanes::kLines * 16 +
                                        Lanes::own_line(i % Lanes::kLines),
                                    last);
      offsets_[i] = line * static_cast<u32>(b.row_stride * kBits / 8);
      scales_[i] = static_cast<int>(b.weights.scales.index(tile.group, first_line + line, 0));
      zeros_[i] = static_cast<int>(b.weights.zeros.index(tile.group, first_line + line, 0) +
                                   b.weights.zeros.skipped);
    }
  }

  [[nodiscard]] WAVEMM_DEVICE Step load(u32 step) const {
    const auto& [scales, zeros] = args_.b.weights;
    const u32 k = k_of(step);
    Step loaded;
    WAVEMM_UNROLL
    for (int i = 0; i < kLines; ++i) {
      WAVEMM_UNROLL
      for (int word = 0; word < kRun / kPerWord; word += 4) {
        wave::detail::write(loaded.words[i] + word, load_once(address(i, k) + 4 * word));
      }
      WAVEMM_UNROLL
      for (int j = 0; j < kGroups; ++j) {
        const auto group =
            static_cast<int>(scales.depth.divide(k + j * DecodeShape::kLeastGroup).quotient);
        loaded.scales[i][j] = static_cast<const Number*>(
            scales.values.data)[scales_[i] + group * static_cast<int>(scales.values.col_stride)];
        loaded.zeros[i][j] =
            !Config::kZeros ? 0
                            : wave::detail::get<Integer>(
                                  static_cast<const storage_t<Integer>*>(zeros.values.data),
                                  zeros_[i] + group * static_cast<int>(zeros.values.col_stride));
      }
    }
    return loaded;
  }

  /// Each holder asks for another of the lines that they share.
  WAVEMM_DEVICE void prefetch_step(u32 step) const {
    if (WAVEMM_SM == 0 || args_.lead == 0 || B::slice_of(step) >= args_.slices) return;
    u32 offset = offsets_[0];
    WAVEMM_UNROLL
    for (int i = 1; i < kLines; ++i) offset = Lanes::holder() == i ? offsets_[i] : offset;
    prefetch(first_ + offset + u64{B::slice_of(step)} * (B::kSlice * kBits / 8));
  }

 private:
  [[nodiscard]] WAVEMM_DEVICE u32 k_of(u32 step) const {
    return smaller(B::slice_of(step), args_.slices - 1) * B::kSlice + Lanes::holder() * kRun;
  }
  [[nodiscard]] WAVEMM_DEVICE const char* address(int line, u32 k) const {
    return first_ + (offsets_[line] + k / (8 / kBits));
  }

  /// Leaves the first cache to the scales.
  WAVEMM_DEVICE static Raw<16> load_once(const char* source) {
#ifdef __CUDA_ARCH__
    Raw<16> bytes;
    asm volatile("ld.global.L1::no_allocate.L2::128B.v4.b32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(bytes.words[0]), "=r"(bytes.words[1]), "=r"(bytes.words[2]),
                   "=r"(bytes.words[3])
                 : "l"(source));
    return bytes;
#else
    return load_aligned<Raw<16> >(source);
#endif
  }

  const DecodeArguments& args_;
  const char* first_;
  u32 offsets_[kLines];
  int scales_[kLines], zeros_[kLines];
};

}  // namespace wavemm::kernels::decode
