// A warp that turns 16 lines of weights into numbers, multiplies them and stores their sums.
#pragma once

#include "kernels/epilogue.cuh"
#include "kernels/mixed/products.cuh"

namespace wavemm::kernels::mixed {

template <class Config, class Stages>
class Consumer {
 public:
  WAVEMM_DEVICE Consumer(const MixedArguments& args, Stages ring, u32 warp)
      : args_(args), ring_(ring), warp_(warp) {}

  WAVEMM_DEVICE void take(const Work& work) {
    const u32 first_line = warp_ * MixedShape::kLinesPerWarp + threadIdx.x % 32 / 4;
    Scales<Config> scales(args_, work, first_line);
    scales.load_ahead(work.first_step);
#pragma unroll 1
    for (u32 ahead = 1; ahead < kLead; ++ahead) scales.prefetch_step(work.first_step + ahead);
#pragma unroll
    for (f32& sum : sums_) sum = 0;
#pragma unroll 1
    for (u32 step = work.first_step; step < work.first_step + work.steps; ++step) {
      scales.advance();
      scales.load_ahead(step + 1);
      scales.prefetch_step(step + kLead);
      ring_.await_full();
      if constexpr (Config::kTileM == 16) {
        add_by_warp(sums_, {ring_.stage(), first_line}, scales);
      } else {
        add_by_warpgroup(sums_, {ring_.stage(), first_line}, scales);
      }
      ptx::arrive_if(threadIdx.x % 32 == 0, ring_.empty_barrier());
      ring_.advance();
    }
    store(work);
  }

 private:
  static constexpr int kSums = Config::kTileM / 2;
  static constexpr u32 kLead = 4;  ///< Steps by which requests for scales to be in L2 run ahead.

  /// Turns 16 rows of D at a time in shared memory, so that each lane has half of one.
  WAVEMM_DEVICE void store(const Work& work) const {
    constexpr int kRows = MixedShape::kImageRows, kPitch = MixedShape::kImagePitch, kWidth = 8;
    constexpr MixedShape kShape{Config::kTileM, Config::kTileN, Config::kTileK};
    f32* image = ptx::shared_pointer<f32>(ptx::shared_base() + kShape.first_image(Config::kStages) +
                                          warp_ * MixedShape::kImageBytes);
    const u32 lane = threadIdx.x % 32, col = warp_ * MixedShape::kLinesPerWarp + lane % 2 * kWidth;
    const u32 rows = smaller<u32>(Config::kTileM, work.end_row - work.row);
#pragma unroll 1
    for (u32 first = 0; first < rows; first += kRows) {
      // Registers cannot be indexed at run time.
#pragma unroll
      for (int i = 0; i < kSums; ++i) {
        if (first == i / 8 * u32{kRows})
          image[(i / 4 % 2 * 8 + lane % 4 * 2 + i % 2) * kPitch + i / 2 % 2 * 8 + lane / 4] =
              sums_[i];
      }
      ptx::sync_warp();
      Run<f32, kWidth> run;
      run.load(image + lane / 2 * kPitch + lane % 2 * kWidth);
      const u32 row = first + lane / 2;
      if (work.partial != nullptr) {
        if (row < rows) run.store(work.partial + row * Config::kTileN + col);
      } else {
        with_epilogue<Config, f32>(args_.output, [&](const auto& epilogue) {
          epilogue.template finish<1>({work.batch, work.row + row, work.col + col}, work.end_row, 0,
                                      [&](int) { return run; });
        });
      }
      ptx::sync_warp();
    }
  }

  const MixedArguments& args_;
  Stages ring_;
  u32 warp_;
  f32 sums_[kSums] = {};
};

}  // namespace wavemm::kernels::mixed
