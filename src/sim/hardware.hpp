#pragma once

#include <cstdint>

#include "wavemm/sim/runtime.hpp"

namespace wavemm::sim {

inline constexpr int kMaxWaveSize = 64;
inline constexpr int kMaxThreads = 1024;
inline constexpr int kMaxClusterBlocks = 2;
inline constexpr Size kMaxSharedBytes = 227 * 1024;

/// A bit for each lane of a wave.
using Lanes = std::uint64_t;

constexpr Lanes first_lanes(int count) { return count < 64 ? (Lanes{1} << count) - 1 : ~Lanes{0}; }

/// Targets that lay out registers alike. GCN goes with CDNA, and earlier RDNA with RDNA3.
enum class Family : std::uint8_t { cdna, rdna3, rdna4, nvidia };

Family family_of(Target target);

/// For one block.
Size shared_limit(Target target);
Size static_shared_limit(Target target);

/// Fails if the target is none, or cannot launch this.
void check_limits(const Launch& launch);

}  // namespace wavemm::sim
