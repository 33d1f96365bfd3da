// The epilogue of a fused product, a row at a time.
#pragma once

#include "core/problem.hpp"
#include "cpu/machine.hpp"
#include "kernels/fusion.hpp"

namespace wavemm::cpu {

class FusedRows {
 public:
  static constexpr Index kMostCols = 256;

  FusedRows(const Machine& machine, const Problem& problem);

  /// Writes a part of one matrix of D, of at most kMostCols, from sums whose rows are `stride`
  /// apart. `right` has those of a gated product's right half. It may change them all.
  void finish(const Part& part, void* sums, void* right, Index stride) const;

  /// Adds the sums of the block of k from `k` on, times their scales. The first block sets `total`.
  void add_scaled(const Part& part, Index k, const float* sums, float* total) const;

 private:
  template <class Real>
  class Row;

  template <class Real>
  void finish_as(const Part& part, Real* sums, Real* right, Index stride) const;

  const Machine& machine_;
  const Problem& p_;
  kernels::Fusion fusion_;
};

}  // namespace wavemm::cpu
