#pragma once

#include <cstdint>
#include <vector>

namespace wavemm::harness {

/// The elements of D that get checked: where the chosen rows, columns and batches cross.
struct Sample {
  /// Each run of this many rows, columns or batches that starts at a multiple of it has a choice.
  static constexpr std::int64_t kWidestSpacing = 32;

  /// Chooses everything if that takes at most `budget` multiply-adds. Otherwise thins the choice
  /// towards the budget, keeping the first and last of each axis.
  Sample(std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t batch_count, double budget);

  [[nodiscard]] std::int64_t size() const {
    return std::ssize(rows) * std::ssize(cols) * std::ssize(batches);
  }

  /// Numbers the elements, given positions in `rows`, `cols` and `batches`.
  [[nodiscard]] std::int64_t index(std::int64_t row, std::int64_t col, std::int64_t batch) const {
    return (batch * std::ssize(cols) + col) * std::ssize(rows) + row;
  }

  std::vector<std::int64_t> rows, cols, batches;
};

}  // namespace wavemm::harness
