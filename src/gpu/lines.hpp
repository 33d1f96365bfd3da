#pragma once

#include <array>
#include <cstdint>

#include "core/problem.hpp"

namespace wavemm::gpu {

/// An operand as Hopper's copy engine sees it: lines that run along one of its dimensions.
struct Lines {
  Operand operand;  ///< Turned so that a line is a row.
  std::int64_t length, count, batches;
  bool along_k;

  /// Whether the copy engine can address the operand where it is.
  [[nodiscard]] bool mappable() const;
  [[nodiscard]] bool needs_packing() const { return operand.data != nullptr && !mappable(); }

  /// Whether lines start a multiple of this many bytes apart.
  [[nodiscard]] bool aligned_to(int bytes) const {
    return count == 1 || operand.row_stride * bytes_of(operand.type) % bytes == 0;
  }

  /// The layout of a mappable copy at `data`.
  [[nodiscard]] Lines packed(void* data) const;
  [[nodiscard]] std::int64_t packed_bytes() const;
};

// A's and B's lines run along their denser dimension, and C's and D's along n.
Lines lines_of_a(const Problem& problem);
Lines lines_of_b(const Problem& problem);
Lines lines_of_result(const Problem& problem, const Operand& c_or_d);

/// A, B and C.
using Inputs = std::array<Lines, 3>;
Inputs inputs_of(const Problem& problem);

}  // namespace wavemm::gpu
