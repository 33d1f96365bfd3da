// The part of checked() that concerns the fields from wavemm_problem::epilogue on.
#pragma once

#include "core/problem.hpp"

namespace wavemm {

inline bool has_fusion(const wavemm_problem& p) {
  const wavemm_epilogue& e = p.epilogue;
  return (e.bias.type | e.activation | e.gated | e.before.type | p.a_scales.values.type |
          p.b_scales.values.type | p.b_zeros.type | p.groups.along | p.batch_invariant) != 0 ||
         e.scale != nullptr || e.amax != nullptr;
}

/// What D and the fusion ask of A and B. Either may also be a single matrix.
struct Sizes {
  std::int64_t b_cols, a_batches, b_batches;
};

Sizes fused_sizes(const wavemm_problem& arguments);

/// Checks those fields, and adds them to the plain problem of the same arguments.
void add_fusion(const wavemm_problem& arguments, Problem& problem);

}  // namespace wavemm
