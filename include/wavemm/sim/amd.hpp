/** @file
 * Stand-ins for Clang's AMDGPU builtins, but for the matrix instructions. Included by device.hpp.
 */
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier): these are Clang's names.

inline unsigned __builtin_amdgcn_workitem_id_x() { return threadIdx.x; }
inline unsigned __builtin_amdgcn_workitem_id_y() { return threadIdx.y; }
inline unsigned __builtin_amdgcn_workitem_id_z() { return threadIdx.z; }
inline unsigned __builtin_amdgcn_workgroup_id_x() { return blockIdx.x; }
inline unsigned __builtin_amdgcn_workgroup_id_y() { return blockIdx.y; }
inline unsigned __builtin_amdgcn_workgroup_id_z() { return blockIdx.z; }
inline unsigned short __builtin_amdgcn_workgroup_size_x() { return blockDim.x; }
inline unsigned short __builtin_amdgcn_workgroup_size_y() { return blockDim.y; }
inline unsigned short __builtin_amdgcn_workgroup_size_z() { return blockDim.z; }

namespace wavemm::sim::detail {

inline unsigned count_lanes_below(unsigned long mask) {
  return __builtin_popcountl(mask & ((1UL << wavemm_sim_lane()) - 1));
}

inline unsigned exchange(Operation operation, unsigned value, unsigned source, Line line) {
  return static_cast<unsigned>(wavemm_sim_exchange(operation, value, source, ~0UL, line));
}

}  // namespace wavemm::sim::detail

inline unsigned __builtin_amdgcn_mbcnt_lo(unsigned mask, unsigned base) {
  return base + wavemm::sim::detail::count_lanes_below(mask);
}

inline unsigned __builtin_amdgcn_mbcnt_hi(unsigned mask, unsigned base) {
  return base + wavemm::sim::detail::count_lanes_below(static_cast<unsigned long>(mask) << 32);
}

inline int __builtin_amdgcn_readfirstlane(int value, WAVEMM_SIM_LINE) {
  return static_cast<int>(exchange(wavemm::sim::detail::Operation::readfirstlane, value, 0, line));
}

inline int __builtin_amdgcn_ds_bpermute(int address, int value, WAVEMM_SIM_LINE) {
  return static_cast<int>(
      exchange(wavemm::sim::detail::Operation::ds_bpermute, value, address, line));
}

#if WAVEMM_GFX >= 0x1100
inline unsigned __builtin_amdgcn_permlane64(unsigned value, WAVEMM_SIM_LINE) {
  return exchange(wavemm::sim::detail::Operation::permlane64, value, 0, line);
}
#endif

/// Selectors 0 to 7 pick a byte, 8 to 11 spread the sign of a half, 12 is 0, and the rest 0xff.
inline unsigned __builtin_amdgcn_perm(unsigned high, unsigned low, unsigned selectors) {
  const unsigned long bytes = static_cast<unsigned long>(high) << 32 | low;
  const auto pick = [=](int shift) -> unsigned {
    const unsigned selector = selectors >> shift & 0xff;
    if (selector < 8) return (bytes >> 8 * selector & 0xff) << shift;
    if (selector < 12) return (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff << shift;
    return selector == 12 ? 0 : 0xffU << shift;
  };
  return pick(0) | pick(8) | pick(16) | pick(24);
}

inline void __builtin_amdgcn_s_barrier(WAVEMM_SIM_LINE) {
  wavemm_sim_barrier(wavemm::sim::detail::Operation::s_barrier, line);
}

inline void __builtin_amdgcn_wave_barrier(WAVEMM_SIM_LINE) {
  wavemm_sim_barrier(wavemm::sim::detail::Operation::wave_barrier, line);
}

// Here memory is in order, and nothing is scheduled.
template <class... AddressSpaces>
void __builtin_amdgcn_fence(unsigned /*order*/, const char* /*scope*/,
                            AddressSpaces... /*spaces*/) {}
inline void __builtin_amdgcn_sched_barrier(int /*mask*/) {}

// NOLINTEND(bugprone-reserved-identifier)
