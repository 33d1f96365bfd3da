// Launching the pack kernel.
#pragma once

#include "gpu/context.hpp"
#include "gpu/facts.hpp"
#include "gpu/recipe.hpp"

namespace wavemm::gpu {

/// The scratch memory in which a pack that splits f32 leaves its marks.
inline constexpr std::int64_t kMarkBytes = 2 * kernels::Marks::kMost;

KernelSpec pack_kernel(const Target& target, const Problem& problem, const Recipe& recipe);

/// Copies the recipe's packed inputs to where `read` has its data. If that splits f32, it leaves
/// the marks that it returns in `marks`.
kernels::Marks pack(Context& context, const Facts& facts, const Problem& problem,
                    const Recipe& recipe, void* marks, Stream stream);

/// See checked_copy().
void copy_operand(Context& context, const Facts& facts, const Problem& copy, Stream stream);

}  // namespace wavemm::gpu
