#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.hpp"

namespace wavemm {

enum class Kernel : std::uint8_t { hopper, tiled, tiny, thin, decode, mixed, blocked, direct };

/// How to run a normalised Problem. A field that the kernel does not use is 0.
struct Plan {
  Kernel kernel = Kernel::tiled;
  int tile_m = 0, tile_n = 0, tile_k = 0;  ///< A GPU block's tile, or the CPU's cache blocks.
  int stages = 0;                          ///< Slices of k in flight in shared memory.
  int waves_m = 0, waves_n = 0;            ///< The waves that divide a block's tile.
  int share_m = 0, share_n = 0;            ///< Or the part of it that a wave or a thread takes.
  int matrices = 0;                        ///< Those of the batch that a block takes.
  int fma = 0;                             ///< 1 for plain multiply-adds, not the matrix unit.
  int gather = 0;                          ///< 1 to load A and B by elements, at any strides.
  int parts = 0;                           ///< 3 to multiply each f32 as that many bf16.
  int gated = 0;                           ///< 1 if a tile holds both halves of a gated product.
  int cluster_m = 0, cluster_n = 0;        ///< Blocks that share their loads.
  int band = 0;                            ///< Rows of clusters that sweep along n together.
  int split_k = 0;                         ///< Parts into which the last tiles are cut along k.
  int stream_k = 0;                        ///< Or blocks that share those tiles' steps evenly.
  int stagger = 0;                         ///< Steps of k between neighbouring tiles' starts.
  int threads = 0;

  /// The two GPU kernels that are built from kernels/small.cuh.
  [[nodiscard]] bool is_small() const { return kernel == Kernel::tiny || kernel == Kernel::thin; }

  bool operator==(const Plan&) const = default;
};

/// One line, such as "kernel=hopper tile_m=128 tile_n=256 ...". Fields that are 0 are left out.
std::string to_string(const Plan& plan);

/// The inverse of to_string(). Whether the plan suits a problem is for Device::check() to say.
Plan parse_plan(std::string_view text);

/// For Device::check().
template <class... Args>
void require_of_plan(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (condition) return;
  fail(WAVEMM_INVALID_ARGUMENT, "plan: {}", formatted(message, std::forward<Args>(args)...));
}

}  // namespace wavemm
