#pragma once

#include <cstdint>

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "gpu/target.hpp"

namespace wavemm::gpu {

/// The most scratch memory that packed copies and gates take at a time.
inline constexpr std::int64_t kMaxPackedBytes = std::int64_t{1} << 30;
/// The most that a listed plan takes, with its partial sums.
inline constexpr std::size_t kMaxScratchBytes = kMaxPackedBytes + (128 << 20);

/// Divides D, along its batch, m and n, into products whose packed copies fit kMaxPackedBytes.
class Panels {
 public:
  Panels(const Target& target, const Problem& problem, const Plan& plan);

  /// False if k is so long that even the smallest panel is too large.
  [[nodiscard]] bool fit() const { return fit_; }

  [[nodiscard]] std::int64_t count() const { return m_.count() * n_.count() * batches_.count(); }
  /// The first is as large as any.
  [[nodiscard]] Problem at(std::int64_t index) const;

  static constexpr int kCorners = 8;
  /// Each panel has the shape of one of these.
  [[nodiscard]] Problem corner(int which) const;

 private:
  struct Axis {
    std::int64_t whole, each = whole;

    [[nodiscard]] std::int64_t count() const { return ceil_div(whole, each); }
    [[nodiscard]] std::int64_t size_of(std::int64_t index) const;
  };

  [[nodiscard]] Problem at(std::int64_t down, std::int64_t across, std::int64_t deep) const;

  const Problem& problem_;
  Axis m_, n_, batches_;
  bool fit_ = true;
};

}  // namespace wavemm::gpu
