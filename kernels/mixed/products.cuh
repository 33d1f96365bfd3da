// The two ways for a warp to multiply a stage. In both the weights are the first factor, and so the
// sums are those of D's transpose, held as wgmma.cuh says. Both return when they have read the
// stage.
#pragma once

#include "kernels/decode/block.cuh"
#include "kernels/dequantize.cuh"
#include "kernels/hopper/block.cuh"
#include "kernels/hopper/wgmma.cuh"
#include "kernels/mixed/scales.cuh"

namespace wavemm::kernels::mixed {

template <int kBytes>
WAVEMM_DEVICE Raw<kBytes> read(u32 address) {
  return load_aligned<Raw<kBytes>>(ptx::shared_pointer<char>(address));
}

/// A stage is multiplied in parts, each a swizzled row of every token's activations.
template <class Config>
struct Stage {
  using Integer = typename Config::GivenB;
  static constexpr int kBits = wave::detail::kBits<Integer>, kPerWord = 32 / kBits;
  static constexpr int kDepth = HopperShape::kStep, kParts = Config::kTileK / kDepth;

  WAVEMM_DEVICE Stage(u32 address, u32 first_line)
      : address_(address), first_line_(address + hopper::swizzled(first_line, 0)) {}

  /// Those from `k` on, in the lane's first line or in the one 8 further.
  template <int kBytes>
  [[nodiscard]] WAVEMM_DEVICE Raw<kBytes> weights(int nth, u32 k) const {
    return read<kBytes>((first_line_ ^ k * kBits / 8) + nth * 8 * HopperShape::kRowBytes);
  }
  [[nodiscard]] WAVEMM_DEVICE u32 activations(int part) const {
    return address_ + (Config::kTileN + part * Config::kTileM) * HopperShape::kRowBytes;
  }

 private:
  u32 address_, first_line_;
};

/// wgmma fixes the order of k, in which a lane holds one pair of each eight weights of a line. So
/// it reads them all, and picks. A part becomes numbers while the one before is multiplied.
template <class Config, int kSums>
WAVEMM_DEVICE void add_by_warpgroup(f32 (&sums)[kSums], Stage<Config> stage,
                                    const Scales<Config>& scales) {
  using S = Stage<Config>;
  const int holder = static_cast<int>(threadIdx.x % 4);
  u32 numbers[2][wgmma::kPerStage][4];
#pragma unroll
  for (int part = 0; part < S::kParts; ++part) {
#pragma unroll
    for (int i = 0; i < 4 * wgmma::kPerStage; ++i) {
      const int line = i % 2, k = part * S::kDepth + i / 2 * 8, in_piece = k % (4 * S::kPerWord);
      const Raw<16> piece = stage.template weights<16>(line, k - in_piece);
      const int word = in_piece / S::kPerWord;
      const auto span = scales.at(k);
      numbers[part % 2][i / 4][i % 4] = dequantized_pair<typename S::Integer>(
          2 * holder < S::kPerWord ? piece.words[word] : piece.words[word | 1],
          2 * holder % S::kPerWord, span.zeros[line], span.scales[line]);
    }
    if (part > 0) wgmma::wait<0>();
    wgmma::begin();
#pragma unroll
    for (int i = 0; i < wgmma::kPerStage; ++i) {
      wgmma::add_product<typename Config::Input>(
          sums, numbers[part % 2][i], wgmma::Tile<true>::descriptor(stage.activations(part), i));
    }
    wgmma::commit();
  }
  wgmma::wait<0>();
  wgmma::pin(sums);
}

/// For 16 tokens, where converting the weights takes longer than multiplying them. mma.sync lets k
/// be renumbered, so that a lane reads only its own weights: a quarter of each part.
template <class Config>
WAVEMM_DEVICE void add_by_warp(f32 (&sums)[8], Stage<Config> stage, const Scales<Config>& scales) {
  using S = Stage<Config>;
  using Number = typename Config::Input;
  using Weights = decode::Renumbered<wave::fragment<wave::matrix_a, 16, 16, 32, Number>, true>;
  using Activations = decode::Renumbered<wave::fragment<wave::matrix_b, 16, 16, 32, Number>, false>;
  auto total = bit_cast<wave::fragment<wave::accumulator, 16, 16, 1, f32>>(sums);
  const u32 own_k = threadIdx.x % 4 * 16, token = threadIdx.x % 32 / 4;
#pragma unroll
  for (int i = 0; i < 2 * S::kParts; ++i) {
    const int part = i / 2, half = i % 2;
    const auto span = scales.at(part * S::kDepth, own_k);
    u32 numbers[8], activations[8];
#pragma unroll
    for (int line = 0; line < 2; ++line) {
      const auto run = stage.template weights<2 * S::kBits>(line, part * S::kDepth + own_k);
#pragma unroll
      for (int pair = 0; pair < 4; ++pair) {
        const int k = 8 * half + 2 * pair;
        numbers[4 * line + pair] = dequantized_pair<typename S::Integer>(
            run.words[k / S::kPerWord], k % S::kPerWord, span.zeros[line], span.scales[line]);
      }
      wave::detail::write(activations + 4 * line,
                          read<16>(stage.activations(part) +
                                   hopper::swizzled(token + 8 * line, 2 * own_k + 16 * half)));
    }
    wave::mma_sync(total, Weights::from(numbers), Activations::from(activations), total);
  }
  wave::detail::write(sums, total);
  ptx::fence_for_copy_engine();
  ptx::sync_warp();
}

}  // namespace wavemm::kernels::mixed
