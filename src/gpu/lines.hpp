#pragma once

#include <cstdint>

#include "core/problem.hpp"
#include "kernels/common.hpp"

namespace wavemm::gpu {

/// An operand as a kernel's loads see it: lines of real numbers that run along one of its
/// dimensions. For a complex one, see kernels::Strided.
struct Lines {
  Operand operand;  ///< Turned so that a line is a row.
  std::int64_t length, count, batches;
  bool along_k;

  /// Whether lines are dense and start on 16-byte boundaries, as Hopper's copy engine needs.
  [[nodiscard]] bool mappable() const;

  /// Whether lines start a multiple of this many bytes apart.
  [[nodiscard]] bool aligned_to(int bytes) const {
    return count == 1 || operand.row_stride * bytes_of(operand.type) % bytes == 0;
  }

  /// Whether neighbouring lines are closer than the neighbours in one.
  [[nodiscard]] bool denser_across() const;

  /// The layout of a mappable copy, with lines of this type and length. It has no data yet.
  [[nodiscard]] Lines packed(Type type, std::int64_t new_length) const;
  /// Of such a copy.
  [[nodiscard]] std::int64_t bytes() const {
    return operand.row_stride * count * batches * bytes_of(operand.type);
  }
};

/// A's and B's lines run along their denser dimension, unless they must run along k.
Lines lines_of_a(const Problem& problem, bool along_k = false);
Lines lines_of_b(const Problem& problem, bool along_k = false);
/// A's or B's, which must be real, with a line for each k.
Lines lines_across_k(const Problem& problem, bool of_b);
/// C's and D's run along n.
Lines lines_of_result(const Problem& problem, const Operand& c_or_d);
/// A's or B's for tiny and thin, which keep complex numbers whole.
Lines whole_lines(const Problem& problem, bool of_b);

kernels::Strided strided(const Operand& operand);

}  // namespace wavemm::gpu
