#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavemm {

enum class Kernel : std::uint8_t { hopper, fma, blocked, direct };

/// How to run a normalised Problem. A field that the kernel does not use is 0.
struct Plan {
  Kernel kernel = Kernel::fma;
  int tile_m = 0, tile_n = 0, tile_k = 0;  ///< A GPU block's tile, or the CPU's cache blocks.
  int stages = 0;                          ///< Slices of k in flight in shared memory.
  int cluster_m = 0, cluster_n = 0;        ///< Blocks that share their loads.
  int band = 0;                            ///< Rows of clusters that sweep along n together.
  int split_k = 0;                         ///< Parts into which the last tiles are cut along k.
  int threads = 0;

  bool operator==(const Plan&) const = default;
};

/// One line, such as "kernel=hopper tile_m=128 tile_n=256 ...". Fields that are 0 are left out.
std::string to_string(const Plan& plan);

/// The inverse of to_string(). Whether the plan suits a problem is for Device::check() to say.
Plan parse_plan(std::string_view text);

}  // namespace wavemm
