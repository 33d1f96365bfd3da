#pragma once

#include <cstddef>
#include <vector>

#include "gpu/context.hpp"
#include "gpu/recipe.hpp"
#include "gpu/tiling.hpp"

namespace wavemm::gpu {

/// The kernels that carry out a plan on one panel: pack if an operand needs it, multiply, reduce if
/// tiles were cut along k, and after a split into bf16, one that redoes the work if need be.
class Pass {
 public:
  Pass(const Facts& facts, const Problem& problem, const Plan& plan);

  [[nodiscard]] std::vector<KernelSpec> kernels() const;
  [[nodiscard]] std::size_t scratch_bytes() const;

  /// `scratch` is aligned to kScratchAlignment.
  void launch(Context& context, char* scratch, Stream stream) const;

 private:
  [[nodiscard]] std::int64_t mark_bytes() const;
  [[nodiscard]] KernelSpec multiply_kernel() const;
  [[nodiscard]] KernelSpec reduce_kernel() const;
  [[nodiscard]] Pass in_plain_f32() const;
  [[nodiscard]] kernels::Output output_for(const Lines& c, void* partials) const;

  void multiply_by_tiled(Context& context, const Inputs& inputs, const kernels::Output& output,
                         kernels::Marks marks, Stream stream) const;
  void multiply_by_hopper(Context& context, const Inputs& inputs, const kernels::Output& output,
                          Stream stream) const;
  void reduce(Context& context, const kernels::Output& output, Stream stream) const;

  const Facts& facts_;
  Problem problem_;
  Plan plan_;
  Tiling tiling_;
  Recipe recipe_;
};

}  // namespace wavemm::gpu
