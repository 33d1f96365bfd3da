// The tiles that a block of the mixed kernel takes.
#pragma once

#include "kernels/hopper/ptx.cuh"
#include "kernels/mixed/arguments.hpp"

namespace wavemm::kernels::mixed {

struct Work {
  u32 batch, row, end_row, col;
  u32 first_step, steps;
  f32* partial;  ///< Where its sums go, if they are not of all of k.
};

/// Not for groups. The grid is (1, 1, blocks).
template <class Config>
WAVEMM_DEVICE Work work_at(const MixedArguments& args, u32 index) {
  const Job job = args.schedule.job(index);
  const Patch patch = args.schedule.patch(job.patch);
  const u64 sums_before = args.schedule.partial_tile(index, 0) * Config::kTileM * Config::kTileN;
  return {patch.batch,
          patch.m * Config::kTileM,
          static_cast<u32>(args.output.m),
          patch.n * Config::kTileN,
          job.first_step,
          job.steps,
          job.partial ? static_cast<f32*>(args.output.partials) + sums_before : nullptr};
}

template <class Config, class Body>
WAVEMM_DEVICE void for_each_work(const MixedArguments& args, Body body) {
  if constexpr (Config::kGrouping == Grouping::none) {
#pragma unroll 1
    for (u32 index = blockIdx.z; index < args.schedule.jobs; index += gridDim.z)
      body(work_at<Config>(args, index));
  } else {
    GroupWalk<Config::kGrouping> walk(args.output.groups);
#pragma unroll 1
    for (u32 index = blockIdx.z; walk.reach(index); index += gridDim.z) {
      const GroupJob job = walk.job(index);
      body(Work{job.group, job.row, job.end_row, job.across * Config::kTileN, 0,
                args.schedule.steps, nullptr});
    }
  }
}

}  // namespace wavemm::kernels::mixed
