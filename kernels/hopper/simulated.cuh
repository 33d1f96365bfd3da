// What ptx.cuh and wgmma.cuh do in assembly, for the simulator.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/numbers.cuh"
#include "wavemm/sim/hopper.hpp"

namespace wavemm::kernels::ptx {

using namespace sim::detail;

inline u32 shared_base() { return wavemm_sim_window(); }
inline u32 in_block(u32 address, u32 rank) { return address % kBlockWindow + rank * kBlockWindow; }

template <class T>
T* shared_pointer(u32 address) {
  return reinterpret_cast<T*>(static_cast<char*>(sim::dynamic_shared()) + address);
}

inline u32 warp_index() { return threadIdx.x / 32; }
inline bool elected() { return threadIdx.x % 32 == 0; }
inline void sync_warp(WAVEMM_SIM_LINE) { __syncwarp(~0U, line); }
inline f32 of_lane(f32 value, u32 lane) { return __shfl_sync(~0U, value, lane); }

inline u32 largest_in_warp(u32 value) {
  for (u32 apart = 1; apart < 32; apart *= 2) {
    const u32 other = __shfl_sync(~0U, value, threadIdx.x ^ apart);
    if (other > value) value = other;
  }
  return value;
}

template <int kThreads>
void meet(WAVEMM_SIM_LINE) {
  wavemm_sim_named_barrier(1, kThreads, true, line);
}
template <int kThreads>
void pass(WAVEMM_SIM_LINE) {
  wavemm_sim_named_barrier(1, kThreads, false, line);
}
template <int kThreads>
void gather(WAVEMM_SIM_LINE) {
  wavemm_sim_named_barrier(2, kThreads, true, line);
}
inline void sync_cluster(WAVEMM_SIM_LINE) {
  wavemm_sim_named_barrier(kClusterBarrier, blockDim.x * gridDim.x * gridDim.y, true, line);
}

inline void init_barrier(u32 barrier, u32 arrivals) { wavemm_sim_mbarrier_init(barrier, arrivals); }
inline void arrive_expecting(u32 barrier, u32 bytes) { wavemm_sim_mbarrier_arrive(barrier, bytes); }
inline void arrive_if(bool condition, u32 barrier) {
  if (condition) wavemm_sim_mbarrier_arrive(barrier, 0);
}
inline void arrive_in_cluster_if(bool condition, u32 barrier) { arrive_if(condition, barrier); }
inline void wait(u32 barrier, u32 parity, WAVEMM_SIM_LINE) {
  wavemm_sim_mbarrier_wait(barrier, parity, line);
}

template <class Sum>
u32 bits_of(Sum sum) {
  return bit_cast<u32>(sum);
}

inline void store_matrices(u32 address, const u32* words) {
  const u32 lane = threadIdx.x % 32;
  for (int i = 0; i < 4; ++i)
    shared_pointer<u32>(__shfl_sync(~0U, address, 8 * i + lane / 4))[lane % 4] = words[i];
}
inline void store_pair(u32 address, const u32* words) {
  *shared_pointer<Pair<u32>>(address) = {words[0], words[1]};
}
inline void store_zeros_if(bool condition, u32 address) {
  if (condition) *shared_pointer<Pair<u64>>(address) = {};
}
inline void store_byte_pair(u32 address, u32 low_half) {
  *shared_pointer<u16>(address) = static_cast<u16>(low_half);
}
template <class T>
void store_if(bool condition, T* target, T value) {
  if (condition) *target = value;
}

using Corner = sim::Index3;

inline const Tensor* tensor_of(const TensorMap& map) {
  return reinterpret_cast<const Tensor*>(&map);
}
inline void load_box(u32 target, const TensorMap& map, Corner at, u32 barrier) {
  wavemm_sim_load_box(target, tensor_of(map), at, barrier);
}
inline void multicast_box(u32 target, const TensorMap& map, Corner at, u32 barrier, u16 blocks) {
  for (u32 rank = 0; blocks >> rank != 0; ++rank) {
    if ((blocks >> rank & 1) != 0)
      load_box(in_block(target, rank), map, at, in_block(barrier, rank));
  }
}
inline void store_box(u32 source, const TensorMap& map, Corner at) {
  if (elected()) wavemm_sim_store_box(source, tensor_of(map), at);
}
inline void commit_stores() { wavemm_sim_commit_stores(); }
template <int kPending>
void await_stores() {
  wavemm_sim_await_stores(kPending);
}

// These change nothing that the simulator sees.
template <int kRegisters>
void give_up_registers() {}
template <int kRegisters>
void claim_registers() {}
inline void fence_new_barriers() {}
inline void fence_for_copy_engine() {}
inline void prefetch_map(const TensorMap& /*map*/) {}
inline void prefetch_box(const TensorMap& /*map*/, Corner /*at*/) {}

}  // namespace wavemm::kernels::ptx

namespace wavemm::kernels::wgmma {

template <class T>
constexpr ptx::Element kElement = kSame<T, f16>    ? ptx::Element::f16
                                  : kSame<T, bf16> ? ptx::Element::bf16
                                  : kSame<T, tf32> ? ptx::Element::tf32
                                  : kSame<T, e4m3> ? ptx::Element::e4m3
                                  : kSame<T, e5m2> ? ptx::Element::e5m2
                                  : kSame<T, i8>   ? ptx::Element::i8
                                                   : ptx::Element::u8;

inline void begin() {}
inline void commit() { ptx::wavemm_sim_wgmma_commit(); }
template <int kPending>
void wait(WAVEMM_SIM_LINE) {
  wavemm_sim_wgmma_wait(kPending, line);
}
template <class Sums>
void pin(Sums& /*sums*/) {}

template <class A, class B, bool kDenseKA, bool kDenseKB, int kCount>
void multiply(sum_t<A> (&sums)[kCount], u64 a, u64 b, bool accumulate, WAVEMM_SIM_LINE) {
  const ptx::WarpgroupInstruction instruction{kElement<A>, kElement<B>, kDenseKA, kDenseKB,
                                              accumulate,  2 * kCount,  a,        b};
  wavemm_sim_wgmma(&instruction, nullptr, sums, line);
}

template <class T, int kCount>
void add_product(f32 (&sums)[kCount], const u32 (&a)[4], u64 b, WAVEMM_SIM_LINE) {
  const ptx::WarpgroupInstruction instruction{kElement<T>, kElement<T>, true, true,
                                              true,        2 * kCount,  0,    b};
  wavemm_sim_wgmma(&instruction, a, sums, line);
}

}  // namespace wavemm::kernels::wgmma
