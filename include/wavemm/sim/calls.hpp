/** @file
 * What the stand-ins for the GPU's builtins call in libwavemm_sim.so.
 */
#pragma once

#include "wavemm/sim/runtime.hpp"

namespace wavemm::sim::detail {

/// The caller's line, as a default argument. It tells one barrier from another, where addresses
/// cannot: a host compiler may copy a call into both arms of a branch.
struct Line {
  explicit constexpr Line(int caller = __builtin_LINE()) : number(caller) {}
  int number;
};

/// What the lanes of a wave do together.
enum class Operation : unsigned char {
  exit,
  syncthreads,
  s_barrier,
  wave_barrier,
  shuffle,
  readfirstlane,
  ds_bpermute,
  permlane64,
  amd_matrix,
  mma_sync,
  ldmatrix,
  await,  ///< For other waves of the cluster.
};

// clang-format off
enum class Element : unsigned char {
  f64, f32, tf32, f16, bf16, e4m3, e5m2, e4m3_fnuz, e5m2_fnuz, i32, i8, u8, i4, u4
};
// clang-format on

enum MatrixFlag : unsigned char {
  kClamp = 1,
  kHighHalf = 2,   ///< RDNA3's opsel.
  kTied = 4,       ///< The other half of each register is C's.
  kBroadcast = 8,  ///< One of cbsz, abid and blgp is set.
};

/// D[m][n] = A[m][k] * B[k][n] + C[m][n]. Which lane holds what follows from the target.
struct alignas(8) MatrixInstruction {
  unsigned char m, n, k;
  Element a, b, c;
  unsigned short flags;
};

WAVEMM_SIM_API void wavemm_sim_barrier(Operation operation, Line line) noexcept;
/// Gives this lane's value to the wave, and returns that of the lane which `source` selects.
WAVEMM_SIM_API unsigned long wavemm_sim_exchange(Operation operation, unsigned long value,
                                                 unsigned source, unsigned long mask,
                                                 Line line) noexcept;
WAVEMM_SIM_API void wavemm_sim_amd_matrix(MatrixInstruction instruction, const void* a,
                                          const void* b, void* accumulator, Line line) noexcept;
WAVEMM_SIM_API void wavemm_sim_mma_sync(const char* opcode, void* d, const void* a, const void* b,
                                        const void* c, Line line) noexcept;
WAVEMM_SIM_API void wavemm_sim_ldmatrix(const char* opcode, unsigned* registers, const void* row,
                                        Line line) noexcept;
WAVEMM_SIM_API void wavemm_sim_cp_async(void* shared, const void* global,
                                        unsigned source_bytes) noexcept;
WAVEMM_SIM_API void wavemm_sim_cp_async_commit() noexcept;
WAVEMM_SIM_API void wavemm_sim_cp_async_wait(int pending_groups) noexcept;
WAVEMM_SIM_API __attribute__((const)) unsigned wavemm_sim_lane() noexcept;
WAVEMM_SIM_API __attribute__((const)) void* wavemm_sim_dynamic_shared() noexcept;
WAVEMM_SIM_API bool wavemm_sim_is_shared(const void* pointer) noexcept;
WAVEMM_SIM_API __attribute__((noreturn)) void wavemm_sim_trap() noexcept;
WAVEMM_SIM_API void* wavemm_sim_memmove(void* to, const void* from, Size bytes) noexcept;
WAVEMM_SIM_API void* wavemm_sim_memset(void* to, int value, Size bytes) noexcept;

}  // namespace wavemm::sim::detail
