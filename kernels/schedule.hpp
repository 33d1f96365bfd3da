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

/// The jobs that hold a cut patch's sums, in the order of k.
struct Parts {
  u32 count, first, base, stride;

  [[nodiscard]] WAVEMM_HOST_DEVICE u32 job(u32 part) const {
    return part == 0 ? first : base + part * stride;
  }
};

/// The first `whole` patches are a job each. The rest would leave the GPU part idle, so they are
/// cut along k, in one of two ways. Split-K cuts each into `slices` jobs. Stream-K lays their steps
/// end to end and gives `share` of them to each of `streams` blocks: a job, and a second if they
/// run into the next patch. No job waits for another, so blocks may run in any order and number.
struct Schedule {
  u32 jobs, whole, slices;
  u32 steps, steps_per_slice, longer_slices;
  u32 cluster_m, cluster_n;
  u32 patches_n, full_bands;
  Divisor cut_patches, per_batch, per_band, band_rows, last_band_rows;
  u32 streams;  ///< 0 for split-K.
  Divisor share, patch_steps;
  u32 chiplet_bits;

  /// For a kernel that takes only split-K.
  [[nodiscard]] WAVEMM_HOST_DEVICE Job job(u32 index) const {
    if (index < whole) return {index, 0, steps, false};
    // Neighbours take the same slice of different patches, so they share their loads in L2.
    const auto [slice, patch] = cut_patches.divide(index - whole);
    return {whole + patch, slice * steps_per_slice + smaller(slice, longer_slices),
            steps_per_slice + (slice < longer_slices ? 1 : 0), true};
  }

  /// For a kernel that takes Stream-K too, and so jobs of no steps.
  [[nodiscard]] WAVEMM_HOST_DEVICE Job any_job(u32 index) const {
    if (index < whole) return job(within_chiplet(index));
    if (streams == 0) return job(index);
    const bool second = index - whole >= streams;
    const u32 total = cut_patches.value * steps;
    const u32 begin = smaller((index - whole - (second ? streams : 0)) * share.value, total);
    const u32 length = smaller(share.value, total - begin);
    const auto [patch, step] = patch_steps.divide(begin);
    const u32 in_first = smaller(length, steps - step);
    if (second) return {whole + patch + 1, 0, length - in_first, true};
    return {whole + patch, step, in_first, true};
  }

  /// The job that a block takes after this one, or else `jobs`. There are `streams` blocks or more.
  [[nodiscard]] WAVEMM_HOST_DEVICE u32 after(u32 index, u32 blocks) const {
    const u32 first_jobs = jobs - streams;
    if (streams > 0 && index >= whole) return index < first_jobs ? index + streams : jobs;
    return index + blocks < first_jobs ? index + blocks : jobs;
  }

  /// `cut` counts from the first cut patch.
  [[nodiscard]] WAVEMM_HOST_DEVICE Parts parts(u32 cut) const {
    if (streams == 0) return {slices, whole + cut, whole + cut, cut_patches.value};
    const auto [first, lead] = share.divide(cut * steps);
    const u32 last = share.divide(cut * steps + steps - 1).quotient;
    return {last - first + 1, whole + first + (lead == 0 ? 0 : streams), whole + first, 1};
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

 private:
  /// Chiplets take blocks in turn, so this gives each a run of neighbouring patches for its L2.
  [[nodiscard]] WAVEMM_HOST_DEVICE u32 within_chiplet(u32 index) const {
    const u32 each = whole >> chiplet_bits;
    const u32 turn = index >> chiplet_bits;
    return turn < each ? (index - (turn << chiplet_bits)) * each + turn : index;
  }
};

}  // namespace wavemm::kernels
