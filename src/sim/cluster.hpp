#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/hardware.hpp"
#include "sim/pending.hpp"
#include "sim/warpgroup.hpp"
#include "wavemm/sim/hopper.hpp"

namespace wavemm::sim {

/// The barriers and the asynchronous work of a cluster of sm_90's blocks.
///
/// No stamps find its races. Rather, each copy and product takes the worst time that the hardware
/// may: a load spoils its target at once and lands only when awaited, and the rest read their
/// operands only when awaited. So a missing wait gives a wrong result.
struct Cluster {
  struct Box {
    detail::Tensor tensor;
    Index3 corner;
    unsigned address;
  };

  struct Mbarrier {
    unsigned address;
    int arrivals, missing_arrivals;
    int missing_bytes = 0;
    unsigned phase = 0;
    std::vector<Box> loads{};
  };

  struct Meeting {
    unsigned arrived, held;
  };

  std::vector<Mbarrier> mbarriers;
  std::array<std::array<Meeting, detail::kClusterBarrier + 1>, kMaxClusterBlocks> meetings{};
  std::vector<Pending<Box>> stores;            ///< By thread.
  std::vector<Pending<WarpProduct>> products;  ///< By warp.
  std::uint64_t events = 0;                    ///< Counts what may end a wait.

  void reset(int threads);
  /// Fails if work is left that nothing awaited.
  void check_is_done() const;
};

/// For the running lane. Fails unless those bytes are in the shared memory of one block.
std::byte* shared_at(unsigned address, Size bytes, Size alignment);

/// The address at which a swizzle of 128 bytes puts this one.
constexpr unsigned swizzled(unsigned address) { return address ^ (address >> 3 & 0x70); }

}  // namespace wavemm::sim
