// Few rows of 16-bit activations by integer weights, which memory bounds. Weights go from global
// memory to registers and become numbers there. A block's waves share the activations.
#pragma once

#include "kernels/decode/activations.cuh"
#include "kernels/decode/weights.cuh"
#include "kernels/epilogue.cuh"

namespace wavemm::kernels {

/// The weights are the matrix unit's first factor, since it is the one with 16 lines on every GPU.
template <class Config>
class Decode {
  using B = decode::Block<Config>;

 public:
  using Arguments = DecodeArguments;
  static constexpr int kThreads = B::kThreads;

  WAVEMM_DEVICE static void run(const Arguments& args) {
    const Output& output = args.output;
    if constexpr (Config::kGrouping == Grouping::none) {
      const Patch tile = args.schedule.patch(wave::block_index());
      run_tile(args, {tile.batch, tile.m * B::kTileM, static_cast<u32>(output.m), tile.n});
    } else {
      await_previous_kernel();
      GroupWalk<Config::kGrouping> walk(output.groups);
      for (u32 index = wave::block_index(); walk.reach(index); index += args.blocks) {
        run_tile(args, walk.job(index));
        wave::synchronize_workgroup();  // The next tile reuses shared memory.
      }
    }
  }

 private:
  using Weights = decode::Weights<Config>;
  using Activations = decode::Activations<Config>;
  using Sums = wave::fragment<wave::accumulator, 16, 16, 1, f32>;
  static constexpr int kDown = Config::kShareN / 16, kAcross = B::kTileM / 16;

  WAVEMM_DEVICE static void run_tile(const Arguments& args, const GroupJob& tile) {
    const Weights weights(args, tile);
    const Activations activations(args, tile);
    const u32 steps = (args.slices + B::kWavesK - 1) / B::kWavesK;
    if (wave::block_index() < args.early_blocks) {
      for (u32 step = 0; step < smaller(steps, args.lead); ++step) weights.prefetch_step(step);
    }
    await_previous_kernel();

    Sums sums[kDown][kAcross];
    WAVEMM_UNROLL
    for (int i = 0; i < kDown * kAcross; ++i)
      wave::fill_fragment(sums[i / kAcross][i % kAcross], 0);
    activations.start(0);
    typename Weights::Step next = weights.load(0);
    WAVEMM_UNROLL_BY(1)
    for (u32 step = 0; step < steps; ++step) {
      const typename Weights::Step now = next;
      Activations::finish();
      wave::synchronize_workgroup();
      if (step + 1 < steps) {
        activations.start(step + 1);
        next = weights.load(step + 1);
        weights.prefetch_step(step + args.lead);
      }
      if (B::slice_of(step) < args.slices) multiply(now, activations, step, sums);
    }
    wave::synchronize_workgroup();
    store(args.output, tile, sums);
  }

  WAVEMM_DEVICE static void multiply(const typename Weights::Step& weights,
                                     const Activations& activations, u32 step,
                                     Sums (&sums)[kDown][kAcross]) {
    WAVEMM_UNROLL
    for (int part = 0; part < B::kParts; ++part) {
      typename B::FragmentOfWeights numbers[kDown];
      WAVEMM_UNROLL
      for (int i = 0; i < kDown; ++i) numbers[i] = weights.fragment(i, part);
      WAVEMM_UNROLL
      for (int j = 0; j < kAcross; ++j) {
        const auto rows = activations.fragment(step, j, part);
        WAVEMM_UNROLL
        for (int i = 0; i < kDown; ++i) wave::mma_sync(sums[i][j], numbers[i], rows, sums[i][j]);
      }
    }
  }

  /// Each part of k leaves an image of the tile in shared memory, and those are added in order.
  WAVEMM_DEVICE static void store(const Output& output, const GroupJob& tile,
                                  const Sums (&sums)[kDown][kAcross]) {
    constexpr int kPitch = B::kTileN + DecodeShape::kImagePadding, kWidth = 4,
                  kRuns = B::kTileN / kWidth;
    auto* images = static_cast<f32*>(wave::dynamic_shared_memory());
    const int rows = static_cast<int>(smaller<u32>(B::kTileM, tile.end_row - tile.row));
    f32* own = images + B::wave_k() * B::kTileM * kPitch + B::wave_n() * Config::kShareN;
    WAVEMM_UNROLL
    for (int i = 0; i < kDown * kAcross * Sums::num_elements; ++i) {
      const int slot = i % Sums::num_elements, down = i / Sums::num_elements / kAcross,
                across = i / Sums::num_elements % kAcross;
      const wave::coordinate at = Sums::position(slot);
      own[(across * 16 + at.col) * kPitch + down * 16 + at.row] = sums[down][across].x[slot];
    }
    wave::synchronize_workgroup();
    WAVEMM_UNROLL_BY(1)
    for (int i = static_cast<int>(wave::thread_index()); i < rows * kRuns; i += kThreads) {
      const int row = i / kRuns, col = i % kRuns * kWidth;
      Run<f32, kWidth> total = {};
      WAVEMM_UNROLL
      for (int image = 0; image < B::kWavesK; ++image) {
        Run<f32, kWidth> more;
        more.load(images + (image * B::kTileM + row) * kPitch + col);
        WAVEMM_UNROLL
        for (int j = 0; j < kWidth; ++j) total.elements[j] += more.elements[j];
      }
      with_epilogue<Config, f32>(output, [&](const auto& epilogue) {
        epilogue.template finish<1>(
            {tile.group, tile.row + row, i64{tile.across} * B::kTileN + col}, tile.end_row, 0,
            [&](int) { return total; });
      });
    }
  }
};

}  // namespace wavemm::kernels
