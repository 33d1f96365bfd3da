// Hopper's barriers, clusters and copy engine (TMA), an instruction each.
// Shared memory goes by its 32-bit addresses.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/numbers.cuh"
#include "wavemm/wave/target.hpp"

#if WAVEMM_SIMULATED
#include "kernels/hopper/simulated.cuh"
#else

namespace wavemm::kernels::ptx {

/// The block's dynamic shared memory, aligned as swizzling needs.
extern __shared__ __attribute__((aligned(1024))) char shared_memory[];

WAVEMM_DEVICE u32 shared_base() {
  return static_cast<u32>(__cvta_generic_to_shared(shared_memory));
}

template <class T>
WAVEMM_DEVICE T* shared_pointer(u32 address) {
  return static_cast<T*>(__cvta_shared_to_generic(address));
}

/// The thread's warp, in a form that the compiler knows to be the same for all its lanes.
WAVEMM_DEVICE u32 warp_index() {
  u32 warp;
  asm("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(warp) : "r"(threadIdx.x / 32));
  return warp;
}

/// True in one lane of the warp, the same one each time.
WAVEMM_DEVICE bool elected() {
  u32 chosen;
  asm volatile("{ .reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p; }" : "=r"(chosen));
  return chosen != 0;
}

/// Not volatile, so that equal calls become one.
WAVEMM_DEVICE f32 of_lane(f32 value, u32 lane) {
  f32 result;
  asm("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=f"(result) : "f"(value), "r"(lane));
  return result;
}

WAVEMM_DEVICE u32 largest_in_warp(u32 value) {
  asm volatile("redux.sync.max.u32 %0, %0, -1;" : "+r"(value));
  return value;
}

/// A meeting of kThreads threads, of which those that call pass() do not wait.
template <int kThreads>
WAVEMM_DEVICE void meet() {
  asm volatile("bar.sync 1, %0;" ::"n"(kThreads) : "memory");
}
template <int kThreads>
WAVEMM_DEVICE void pass() {
  asm volatile("bar.arrive 1, %0;" ::"n"(kThreads) : "memory");
}

/// Another such meeting, at which all wait.
template <int kThreads>
WAVEMM_DEVICE void gather() {
  asm volatile("bar.sync 2, %0;" ::"n"(kThreads) : "memory");
}

WAVEMM_DEVICE void sync_warp() { asm volatile("bar.warp.sync -1;" ::: "memory"); }

template <int kRegisters>
WAVEMM_DEVICE void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

template <int kRegisters>
WAVEMM_DEVICE void claim_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

WAVEMM_DEVICE void init_barrier(u32 barrier, u32 arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

WAVEMM_DEVICE void fence_new_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

/// Waits for every thread of the cluster.
WAVEMM_DEVICE void sync_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::
                   : "memory");
}

WAVEMM_DEVICE void wait(u32 barrier, u32 parity) {
  asm volatile(
      "{ .reg .pred done;"
      "retry: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
      "@!done bra retry; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

WAVEMM_DEVICE void arrive_expecting(u32 barrier, u32 bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

WAVEMM_DEVICE void arrive_if(bool condition, u32 barrier) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %1, 0; @p mbarrier.arrive.shared::cta.b64 _, [%0]; }" ::"r"(
          barrier),
      "r"(static_cast<u32>(condition))
      : "memory");
}

/// The address of the same place in another block of the cluster.
WAVEMM_DEVICE u32 in_block(u32 address, u32 rank) {
  u32 remote;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(address), "r"(rank));
  return remote;
}

WAVEMM_DEVICE void arrive_in_cluster_if(bool condition, u32 barrier) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %1, 0; @p mbarrier.arrive.shared::cluster.b64 _, [%0]; }" ::
          "r"(barrier),
      "r"(static_cast<u32>(condition))
      : "memory");
}

/// With any cast, the compiler keeps sums as integers and serialises the wgmma.
template <class Sum>
WAVEMM_DEVICE u32 bits_of(Sum sum) {
  u32 bits;
  if constexpr (kSame<Sum, f32>) asm("mov.b32 %0, %1;" : "=r"(bits) : "f"(sum));
  if constexpr (kSame<Sum, i32>) asm("mov.b32 %0, %1;" : "=r"(bits) : "r"(sum));
  return bits;
}

/// Stores four 8x8 matrices of 16-bit elements. Lane 8i + r gives the address of row r of matrix i.
WAVEMM_DEVICE void store_matrices(u32 address, const u32* words) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
               "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
               : "memory");
}

WAVEMM_DEVICE void store_pair(u32 address, const u32* words) {
  asm volatile("st.shared.v2.b32 [%0], {%1, %2};" ::"r"(address), "r"(words[0]), "r"(words[1])
               : "memory");
}

WAVEMM_DEVICE void store_zeros_if(bool condition, u32 address) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.shared.v4.b32 [%1], {0, 0, 0, 0}; }" ::"r"(
          static_cast<u32>(condition)),
      "r"(address)
      : "memory");
}

WAVEMM_DEVICE void store_byte_pair(u32 address, u32 low_half) {
  asm volatile("st.shared.b16 [%0], %1;" ::"r"(address), "h"(static_cast<u16>(low_half))
               : "memory");
}

/// A store to global memory without a branch, for the reason given at store_box().
template <class T>
WAVEMM_DEVICE void store_if(bool condition, T* target, T value) {
#define WAVEMM_STORE_IF(type, bits)                                       \
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global." type \
               " [%1], %2; }" ::"r"(static_cast<u32>(condition)),         \
               "l"(target), bits)
  if constexpr (sizeof(T) == 1) WAVEMM_STORE_IF("b8", "h"(u16{bit_cast<u8>(value)}));
  if constexpr (sizeof(T) == 2) WAVEMM_STORE_IF("b16", "h"(bit_cast<u16>(value)));
  if constexpr (sizeof(T) == 4) WAVEMM_STORE_IF("b32", "r"(bit_cast<u32>(value)));
#undef WAVEMM_STORE_IF
}

/// Orders this thread's accesses to shared memory before those of the copy engine.
WAVEMM_DEVICE void fence_for_copy_engine() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// The first element of a box in a TensorMap.
struct Corner {
  u32 dense, other, batch;
};

WAVEMM_DEVICE void prefetch_map(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

WAVEMM_DEVICE void prefetch_box(const TensorMap& map, Corner at) {
  asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(&map),
               "r"(at.dense), "r"(at.other), "r"(at.batch));
}

WAVEMM_DEVICE void load_box(u32 target, const TensorMap& map, Corner at, u32 barrier) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(target),
      "l"(&map), "r"(at.dense), "r"(at.other), "r"(at.batch), "r"(barrier)
      : "memory");
}

/// Loads to the same place, and signals the same barrier, in each block of the mask.
WAVEMM_DEVICE void multicast_box(u32 target, const TensorMap& map, Corner at, u32 barrier,
                                 u16 blocks) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(target),
      "l"(&map), "r"(at.dense), "r"(at.other), "r"(at.batch), "r"(barrier), "h"(blocks)
      : "memory");
}

/// For a whole warp. Electing inside the assembly keeps the compiler sure that lanes stay together,
/// which lets it hold the caller's loop in uniform registers.
WAVEMM_DEVICE void store_box(u32 source, const TensorMap& map, Corner at) {
  asm volatile(
      "{ .reg .pred p; elect.sync _|p, -1;"
      "@p cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4]; }" ::"l"(
          &map),
      "r"(at.dense), "r"(at.other), "r"(at.batch), "r"(source)
      : "memory");
}

WAVEMM_DEVICE void commit_stores() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

/// Waits until all but the thread's latest kPending commits have been read from shared memory.
template <int kPending>
WAVEMM_DEVICE void await_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

}  // namespace wavemm::kernels::ptx

#endif
