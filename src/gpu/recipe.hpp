// What a plan's kernel multiplies: matrices of types that its instruction takes. Only tiny and thin
// take complex ones.
#pragma once

#include <array>
#include <cstdint>

#include "core/plan.hpp"
#include "gpu/lines.hpp"
#include "gpu/target.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {

/// Below this k, plain multiply-adds are more accurate than a split into bf16, and as fast.
inline constexpr std::int64_t kLeastDepthToSplit = 64;

/// The types and sizes of that product. Its m and its batch are the problem's.
struct Product {
  Product(const Target& target, const Problem& problem, const Plan& plan);

  [[nodiscard]] int bytes() const { return bytes_of(a); }
  [[nodiscard]] Type sum() const { return wide_sum_of(a); }

  Type a, b;
  int planes;  ///< Of bf16, in the place of each f32; or 1. They lie one after another along k.
  std::int64_t n, k;
  bool is_elaborate;  ///< Whether scales along k or integer weights take registers in the loop.
};

/// A, B and C.
using Inputs = std::array<Lines, 3>;

/// Where the kernel finds that product's operands.
struct Recipe : Product {
  Recipe(const Target& target, const Problem& problem, const Plan& plan);

  /// The scratch memory that an input takes, and that all do.
  [[nodiscard]] std::int64_t scratch_for(std::size_t input) const;
  [[nodiscard]] std::int64_t packed_bytes() const {
    return scratch_for(0) + scratch_for(1) + scratch_for(2);
  }

  Inputs given;  ///< As they lie in memory.
  Inputs read;   ///< The same, or the layout of a packed copy.
  std::array<bool, 3> packed{};
  Lines d;
};

/// These rows of A, or columns of B, for kernels::Reader.
kernels::Factor factor_of(const Problem& problem, const Operand& rows);

/// Whether a plan takes a gated problem's halves one after the other; see halves_of().
inline bool gates_apart(const Problem& problem, const Plan& plan) {
  return problem.fused().gated() && plan.gated == 0;
}

/// Whether an int holds the place of each scale and zero point.
bool has_short_scales(const Problem& problem);

/// The fields that say where results go, given where C is read from, less the groups.
kernels::Output output_of(const Problem& problem, const Lines& c, void* partials);

/// The Result of a kernel that tells f32, f16 and bf16 apart only when it runs.
constexpr Type result_class_of(Type d) { return bytes_of(d) == 2 ? Type::f32 : d; }

}  // namespace wavemm::gpu
