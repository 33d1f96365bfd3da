#pragma once

#include <array>
#include <cstdint>

#include "core/plan.hpp"
#include "core/problem.hpp"

namespace wavemm::gpu {

/// An operand as a kernel's loads see it: lines that run along one of its dimensions.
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

  /// The layout of a mappable copy at `data`.
  [[nodiscard]] Lines packed(void* data) const;
  [[nodiscard]] std::int64_t packed_bytes() const;
  /// The pack kernel counts its 16-byte pieces in 31 bits.
  [[nodiscard]] bool can_be_packed() const { return packed_bytes() / 16 <= (1LL << 31) - 1024; }
};

// A's and B's lines run along their denser dimension, and C's and D's along n.
Lines lines_of_a(const Problem& problem);
Lines lines_of_b(const Problem& problem);
Lines lines_of_result(const Problem& problem, const Operand& c_or_d);

/// A, B and C.
using Inputs = std::array<Lines, 3>;
Inputs inputs_of(const Problem& problem);

/// Which of them the plan's kernel reads from a packed copy.
std::array<bool, 3> packed_by(const Plan& plan, const Inputs& inputs);

}  // namespace wavemm::gpu
