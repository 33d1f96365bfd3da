#include "sim/hardware.hpp"

#include <array>
#include <limits>

#include "sim/failure.hpp"

namespace wavemm::sim {
namespace {

using Sizes = std::array<std::uint64_t, 3>;

Sizes sizes_of(Index3 index) { return {index.x, index.y, index.z}; }

void check_target(Target target) {
  const bool narrow = target.wave_size == 32 && (target.sm != 0 || target.gfx >= 0x1000);
  const bool wide = target.wave_size == 64 && target.gfx != 0;
  if ((target.gfx != 0) == (target.sm != 0) || !(narrow || wide)) {
    fail(FaultKind::unsupported, "no GPU is gfx{:x} and sm_{} with waves of {}", target.gfx,
         target.sm, target.wave_size);
  }
}

}  // namespace

Family family_of(Target target) {
  if (target.sm != 0) return Family::nvidia;
  if (target.gfx < 0x1000) return Family::cdna;
  return target.gfx < 0x1200 ? Family::rdna3 : Family::rdna4;
}

Size shared_limit(Target target) {
  if (target.gfx == 0x950) return 160 * 1024;
  if (target.sm < 80) return 64 * 1024;
  if (target.sm == 80 || target.sm == 87) return 163 * 1024;
  return target.sm >= 90 && target.sm < 120 ? kMaxSharedBytes : 99 * 1024;
}

Size static_shared_limit(Target target) {
  return target.sm != 0 ? 48 * 1024 : shared_limit(target);
}

void check_limits(const Launch& launch) {
  const Target target = launch.kernel->target;
  check_target(target);
  const Sizes block = sizes_of(launch.block);
  const Sizes grid = sizes_of(launch.grid);
  const bool nvidia = target.sm != 0;
  std::uint64_t threads = 1;
  std::uint64_t blocks = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const std::uint64_t most_threads = nvidia && axis == 2 ? 64 : kMaxThreads;
    if (block[axis] == 0 || block[axis] > most_threads) {
      fail(FaultKind::limit, "a block has {} threads along {}, and the target takes 1 to {}",
           block[axis], "xyz"[axis], most_threads);
    }
    // AMD's dispatch counts threads, in 32 bits.
    const std::uint64_t most_blocks = !nvidia    ? 0xffffffff / block[axis]
                                      : axis > 0 ? 0xffff
                                                 : 0x7fffffff;
    if (grid[axis] == 0 || grid[axis] > most_blocks) {
      fail(FaultKind::limit, "the grid has {} blocks along {}, and the target takes 1 to {}",
           grid[axis], "xyz"[axis], most_blocks);
    }
    if (blocks > std::numeric_limits<std::int64_t>::max() / grid[axis]) {
      fail(FaultKind::limit, "the grid has more than 2^63 blocks");
    }
    threads *= block[axis];
    blocks *= grid[axis];
  }
  if (threads > kMaxThreads) {
    fail(FaultKind::limit, "a block has {} threads, and the target takes {}", threads, kMaxThreads);
  }
  const auto [across, down] = launch.cluster;
  if (across != 0 && (target.sm != 90 || down == 0 || grid[0] != across || grid[1] != down ||
                      across * down > kMaxClusterBlocks || threads * across * down > kMaxThreads)) {
    fail(FaultKind::unsupported, "the simulator has no such clusters of {}x{}", across, down);
  }
  if (launch.shared_bytes > shared_limit(target)) {
    fail(FaultKind::limit, "a block asks for {} bytes of shared memory, and the target has {}",
         launch.shared_bytes, shared_limit(target));
  }
}

}  // namespace wavemm::sim
