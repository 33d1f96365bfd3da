#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "core/problem.hpp"
#include "gpu/target.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {

/// All that is fixed when a kernel is compiled. Sizes, strides, scalars, clusters and the
/// schedule are arguments, so that few kernels serve all problems.
struct KernelSpec {
  enum class Kind : std::uint8_t {
    hopper,
    tiled,
    tiny,
    thin,
    decode,
    mixed,
    pack,
    reduce,
    self_check
  };

  Kind kind = Kind::pack;
  Type input = Type::f32, input_b = input;  ///< What is multiplied.
  Type given_a = input, given_b = input_b;  ///< What a kernel that converts reads.
  Type sum = Type::f32;
  Type result = Type::f32;  ///< D's type for hopper and pack, and else its result_class_of().
  int planes = 1;           ///< See Product.
  bool dense_k_a = false, dense_k_b = false;
  bool conjugates_a = false, conjugates_b = false;  ///< For tiny and thin.
  int tile_m = 0, tile_n = 0, tile_k = 0;
  int waves_m = 0, waves_n = 0;
  int stages = 0;
  int share_m = 0, share_n = 0, matrices = 0, threads = 0;  ///< See kernels::SmallShape.
  int planned_shared_bytes = 0;  ///< What that gives, or the shape of decode or mixed.
  int blocks_per_unit = 1;       ///< NVIDIA's compiler leaves registers for so many.
  bool fma = false, gathers = false;
  bool promotes = false;   ///< See hopper_promotes().
  kernels::u32 steps = 0;  ///< See kernels::Steps.
  wavemm_grouping grouping = WAVEMM_NO_GROUPS;
  bool gates = false, scales_blocks = false;
  bool zeros = false;  ///< Whether integer weights have them.
  int scale_span = 0;  ///< See kernels::mixed::Scales.

  auto operator<=>(const KernelSpec&) const = default;

  /// The dynamic shared memory that it is launched with.
  [[nodiscard]] int shared_bytes() const {
    using kernels::ReduceArguments;
    if (kind == Kind::hopper) return kernels::HopperShape{tile_m, tile_n}.shared_bytes(stages);
    if (kind == Kind::tiled) {
      return kernels::TiledShape{tile_m, tile_n, tile_k, waves_m, waves_n, stages}.shared_bytes(
          bytes_of(input));
    }
    if (planned_shared_bytes > 0) return planned_shared_bytes;
    if (kind == Kind::pack) return kernels::PackArguments::kSharedBytes;
    return kind == Kind::reduce
               ? ReduceArguments::kThreads * ReduceArguments::kWidth * bytes_of(sum)
               : 0;
  }

  /// The entry point's name, which profilers show.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string source() const;
};

/// The steps of a kernel that learns them only when it runs, so that one serves all epilogues.
kernels::u32 steps_when_running(const Problem& problem);

/// The type of the matrix instruction's sums.
Type sum_of(const Target& target, const Problem& problem, Type multiplied);

/// Tries the matrix instruction that the problem would use, if any. See kernels/self_check.cuh.
std::optional<KernelSpec> self_check_kernel(const Target& target, const Problem& problem);

}  // namespace wavemm::gpu
