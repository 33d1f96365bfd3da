/** @file
 * Stand-ins for PTX instructions. Each takes its opcode as PTX spells it, and registers in the
 * order of PTX's operands. Included by device.hpp.
 */
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier): these are NVIDIA's names.

inline void __syncwarp(unsigned mask = ~0U, WAVEMM_SIM_LINE) {
  wavemm_sim_exchange(wavemm::sim::detail::Operation::wave_barrier, 0, 0, mask, line);
}

inline unsigned __isShared(const void* pointer) {
  return wavemm::sim::detail::wavemm_sim_is_shared(pointer);
}

// NOLINTEND(bugprone-reserved-identifier)

namespace wavemm::sim {

inline unsigned laneid() { return detail::wavemm_sim_lane(); }

#if WAVEMM_SM >= 80

/// Such as "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32". `d` may be `c`.
inline void mma_sync(const char* opcode, void* d, const void* a, const void* b, const void* c,
                     WAVEMM_SIM_LINE) {
  wavemm_sim_mma_sync(opcode, d, a, b, c, line);
}

/// Such as "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16".
inline void ldmatrix(const char* opcode, unsigned* registers, const void* row, WAVEMM_SIM_LINE) {
  wavemm_sim_ldmatrix(opcode, registers, row, line);
}

/// Starts to copy 16 bytes, of which those past `source_bytes` are zeros.
inline void cp_async(void* shared, const void* global, unsigned source_bytes) {
  detail::wavemm_sim_cp_async(shared, global, source_bytes);
}

inline void cp_async_commit() { detail::wavemm_sim_cp_async_commit(); }

/// Awaits all of this thread's committed groups but the last `pending_groups`.
inline void cp_async_wait(int pending_groups) { detail::wavemm_sim_cp_async_wait(pending_groups); }

#endif

}  // namespace wavemm::sim
