/** @file
 * What sm_90's asynchronous instructions call in libwavemm_sim.so. They serve the library's own
 * kernel, and may change with it. Shared memory goes by 32-bit addresses that span the cluster.
 */
#pragma once

#include "wavemm/sim/calls.hpp"

namespace wavemm::sim::detail {

/// From an address in one block of a cluster to the same in the next.
inline constexpr unsigned kBlockWindow = 1 << 18;
/// The barrier of a whole cluster follows those that a block can name.
inline constexpr unsigned kClusterBarrier = 16;

/// In place of a CUtensorMap of three dimensions, whose box is rows of 128 swizzled bytes.
struct Tensor {
  void* data;
  Size sizes[3];
  Size strides[2];  ///< In bytes.
  unsigned element_bytes, box_rows;
  bool rounds_to_tf32;
};

/// A warpgroup's product of 64 x 32 bytes and 32 bytes x n.
struct WarpgroupInstruction {
  Element a, b;
  bool dense_k_a, dense_k_b, accumulates;
  int n;
  unsigned long descriptor_a, descriptor_b;
};

/// The address of the running block's shared memory.
WAVEMM_SIM_API unsigned wavemm_sim_window() noexcept;
WAVEMM_SIM_API void wavemm_sim_named_barrier(unsigned name, unsigned threads, bool waits,
                                             Line line) noexcept;

WAVEMM_SIM_API void wavemm_sim_mbarrier_init(unsigned barrier, int arrivals) noexcept;
WAVEMM_SIM_API void wavemm_sim_mbarrier_arrive(unsigned barrier, int expected_bytes) noexcept;
WAVEMM_SIM_API void wavemm_sim_mbarrier_wait(unsigned barrier, unsigned parity, Line line) noexcept;

WAVEMM_SIM_API void wavemm_sim_load_box(unsigned target, const Tensor* tensor, Index3 corner,
                                        unsigned barrier) noexcept;
WAVEMM_SIM_API void wavemm_sim_store_box(unsigned source, const Tensor* tensor,
                                         Index3 corner) noexcept;
WAVEMM_SIM_API void wavemm_sim_commit_stores() noexcept;
WAVEMM_SIM_API void wavemm_sim_await_stores(int pending_groups) noexcept;

/// `a` is the lane's part of a first factor of 16-bit elements, or null if that has a descriptor.
WAVEMM_SIM_API void wavemm_sim_wgmma(const WarpgroupInstruction* instruction, const void* a,
                                     void* sums, Line line) noexcept;
WAVEMM_SIM_API void wavemm_sim_wgmma_commit() noexcept;
WAVEMM_SIM_API void wavemm_sim_wgmma_wait(int pending_groups, Line line) noexcept;

}  // namespace wavemm::sim::detail
