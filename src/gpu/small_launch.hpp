// Launching the tiny and thin kernels.
#pragma once

#include "gpu/context.hpp"
#include "gpu/tiling.hpp"
#include "kernels/small/arguments.hpp"

namespace wavemm::gpu {

KernelSpec small_kernel(const Target& target, const Problem& problem, const Plan& plan);

/// The way of copying a step of A, or of B, that takes each thread the fewest hops. It has
/// no threads if there is none.
kernels::SmallWalk small_walk(const Problem& problem, const kernels::SmallShape& shape, bool of_b);

kernels::SmallImage small_image(const Problem& problem, const kernels::SmallShape& shape);
kernels::SmallComb small_comb(const Problem& problem, const kernels::SmallShape& shape,
                              const kernels::SmallImage& image);

void multiply_by_small(Context& context, const Facts& facts, const Problem& problem,
                       const Plan& plan, const Tiling& tiling, const kernels::Output& output,
                       Stream stream);

}  // namespace wavemm::gpu
