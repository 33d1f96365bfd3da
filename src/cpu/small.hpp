// Products of f32 or f64 that fit a core's caches, for which cutting blocks would cost as much as
// the arithmetic.
#pragma once

#include <cstddef>

#include "cpu/routines.hpp"

namespace wavemm::cpu {

/// More work would repay a second thread. The sizes may be anything.
constexpr bool is_small(Index m, Index n, Index k) {
  constexpr Index kSurely = 64, kMostElements = 1 << 17, kMostProducts = 1 << 19;
  const auto less_one = [](Index size) { return static_cast<std::uint64_t>(size) - 1; };
  const std::uint64_t bits = less_one(m) | less_one(n) | less_one(k);
  return bits < kSurely || (bits < kMostElements && (m + n) * k + m * n <= kMostElements &&
                            m * n * k <= kMostProducts);
}

/// The most steps of k that are summed in one lane, since rounding errors grow along them.
inline constexpr Index kLongestSmallChain = 512;

/// Multiplies small blocks of one shape, with any strides, in the cheapest of three ways: with
/// vectors along n, along m or along k. It copies what does not lie that way.
class SmallProduct {
 public:
  SmallProduct(const Routines& routines, Index element_bytes, const Block& x);

  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_elements_ * element_bytes_; }

  /// Changes the block as it goes.
  void run(Block& x, std::byte* scratch) const;

 private:
  void run_chain(Block& x, std::byte* scratch) const;

  const Routines& routines_;
  Index element_bytes_;
  Index scratch_elements_ = 0;
  bool along_k_ = false;
  bool transposes_ = false;  ///< It computes D' = B' * A'.
};

/// Whether vectors along n need no copy, and either are well filled or have too little to do for a
/// choice to repay its time. The rows of C and D must be contiguous.
constexpr bool is_plainly_along_n(const Routines& routines, const Block& block) {
  constexpr Index kBrief = 16;
  return (block.b.col_stride == 1 || block.n == 1) &&
         ((block.m <= kBrief && block.k <= kBrief) ||
          (2 * block.n > routines.lanes && block.k <= kLongestSmallChain));
}

/// Runs one on this thread. Returns false, having done nothing, if there is no memory for it.
bool multiply_small(const Routines& routines, Index element_bytes, Block& block);

}  // namespace wavemm::cpu
