#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/types.hpp"

namespace wavemm::gpu {

/// GPUs with the same matrix instructions. `plain` is any AMD GPU for which wavemm has none.
enum class Family : std::uint8_t { nvidia, rdna3, rdna4, cdna, plain };

/// What follows from the name of a GPU architecture.
struct Target {
  /// Takes "sm_80", "gfx1100", "gfx942:sramecc+:xnack-" or "gfx1201:wave64", in either letter case.
  /// Throws WAVEMM_INVALID_ARGUMENT for a name of any other form.
  static Target parse(std::string_view text);

  /// The processors for which wavemm has figures, and so matrix instructions.
  static std::vector<std::string> known();

  [[nodiscard]] bool is_nvidia() const { return family == Family::nvidia; }
  [[nodiscard]] bool is_hopper() const { return is_nvidia() && number == 90; }
  [[nodiscard]] bool is_rdna() const { return family == Family::rdna3 || family == Family::rdna4; }
  [[nodiscard]] bool supported() const { return !is_nvidia() || number >= 80; }
  /// Whether wavemm's kernels have run on such a card.
  [[nodiscard]] bool proven() const { return is_hopper(); }
  /// In its 16-bit matrix instructions.
  [[nodiscard]] bool flushes_subnormals() const {
    return family == Family::cdna && number == 0x90a;
  }
  /// Whether waves are wider than the compiler makes them by default.
  [[nodiscard]] bool wide_waves() const { return is_rdna() && wave_size == 64; }
  [[nodiscard]] int threads_per_unit() const {
    return !is_nvidia() || number == 80 || number / 10 == 9 || number / 10 == 10 ? 2048 : 1536;
  }
  /// What a unit sets aside for each block, besides what the block asks for.
  [[nodiscard]] int reserved_shared_bytes() const { return is_nvidia() ? 1024 : 0; }
  /// The blocks that fit a unit's shared memory.
  [[nodiscard]] int blocks_that_fit(int shared_bytes) const {
    return shared_bytes_per_unit / (shared_bytes + reserved_shared_bytes());
  }
  /// The waves that fit its registers, which are in four files. A wave's lie in one.
  [[nodiscard]] int waves_that_fit(int registers) const {
    return 4 * (registers_per_unit / 4 / (registers * wave_size));
  }

  /// Whether the fragment API has a matrix instruction for the type here.
  [[nodiscard]] bool has_matrix_unit(Type type) const;
  /// A unit's multiply-adds in a cycle, with that instruction.
  [[nodiscard]] int matrix_rate(Type type) const;
  /// The same by plain multiply-adds of that type, which is f32 or f64.
  [[nodiscard]] int fma_rate(Type type) const;
  /// Whether a matrix instruction can also keep its sums in that type.
  [[nodiscard]] bool sums_in(Type type) const;

  /// As parse() takes it back.
  [[nodiscard]] std::string name() const { return processor + (wide_waves() ? ":wave64" : ""); }

  std::string processor;  ///< For the compiler: "sm_90a", "gfx942:sramecc+:xnack-".
  Family family = Family::plain;
  int number = 0;  ///< 90 for sm_90a, 0x90a for gfx90a.
  int wave_size = 0;
  int shared_bytes_per_block = 0;
  int shared_bytes_per_unit = 0;  ///< A unit is an SM, a CU, or RDNA's pair of CUs (WGP).
  int registers_per_unit = 0;     ///< Of 32 bits, in all lanes together.
  int chiplets = 1;               ///< They take blocks in turn, and each has an L2 of its own.

  /// A unit's multiply-adds in a cycle: on its matrix unit in 16 bits, and in f32 and f64 by the
  /// fastest means.
  int half_rate = 0, f32_rate = 0, f64_rate = 0;
  /// What the best-known card's memory delivers to all units in one of their cycles.
  int dram_bytes_per_cycle = 0;

  /// Of the best-known card, for planning where there is none to ask.
  int typical_units = 0;
  std::int64_t typical_l2_bytes = 0;
};

}  // namespace wavemm::gpu
