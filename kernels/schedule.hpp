// The order of tiles, and their division along k.
#pragma once

#include "kernels/common.hpp"

namespace wavemm::kernels {

/// A patch is the tiles of one cluster, cluster_m x cluster_n of them.
struct Patch {
  u32 batch, m, n;
};

/// One piece of work for a cluster: some or all of a patch's steps along k.
struct Job {
  u32 patch;
  u32 first_step, steps;
  bool partial;  ///< Its sums go to scratch, where the reduce kernel finds them.
};

/// The first `whole` patches are a job each. The rest would leave the GPU part idle, so each is cut
/// into `slices` jobs. No job waits for another, so blocks may run in any order and number.
struct Schedule {
  u32 jobs, whole, slices;
  u32 steps, steps_per_slice, longer_slices;
  u32 cluster_m, cluster_n;
  u32 patches_n, full_bands;
  Divisor cut_patches, per_batch, per_band, band_rows, last_band_rows;

  [[nodiscard]] WAVEMM_HOST_DEVICE Job job(u32 index) const {
    if (index < whole) return {index, 0, steps, false};
    // Neighbours take the same slice of different patches, so they share their loads in L2.
    const auto [slice, patch] = cut_patches.divide(index - whole);
    return {whole + patch, slice * steps_per_slice + smaller(slice, longer_slices),
            steps_per_slice + (slice < longer_slices ? 1 : 0), true};
  }

  /// Patches run down a band of a few rows, then across it, and back along the next band. Those in
  /// flight together so form a near square, which needs the least of A and B.
  [[nodiscard]] WAVEMM_HOST_DEVICE Patch patch(u32 index) const {
    const auto [batch, in_batch] = per_batch.divide(index);
    const auto [band, in_band] = per_band.divide(in_batch);
    const auto [across, down] = (band < full_bands ? band_rows : last_band_rows).divide(in_band);
    return {batch, band * band_rows.value + down, band % 2 == 0 ? across : patches_n - 1 - across};
  }

  [[nodiscard]] WAVEMM_HOST_DEVICE u32 cluster_size() const { return cluster_m * cluster_n; }

  /// The place in scratch, counted in tiles, of one block's share of a partial job.
  [[nodiscard]] WAVEMM_HOST_DEVICE u64 partial_tile(u32 job_index, u32 rank) const {
    return u64{job_index - whole} * cluster_size() + rank;
  }
};

}  // namespace wavemm::kernels
