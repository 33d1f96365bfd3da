#pragma once

#include <cstddef>
#include <vector>

#include "gpu/context.hpp"
#include "gpu/lines.hpp"
#include "gpu/tiling.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {

/// The kernels that carry out a plan: pack if an operand needs it, multiply, and reduce if tiles
/// were cut along k.
class Program {
 public:
  Program(const Facts& facts, const Problem& problem, const Plan& plan);

  [[nodiscard]] std::vector<KernelSpec> kernels() const;
  [[nodiscard]] std::size_t workspace_bytes() const;

  void launch(Context& context, void* workspace, Stream stream) const;

 private:
  [[nodiscard]] std::size_t packed_bytes() const;
  [[nodiscard]] std::size_t partial_bytes() const;
  [[nodiscard]] KernelSpec multiply_kernel() const;
  [[nodiscard]] KernelSpec reduce_kernel() const;

  Inputs pack(Context& context, char* scratch, Stream stream) const;
  void multiply_by_tiled(Context& context, const Inputs& inputs, const kernels::Output& output,
                         Stream stream) const;
  void multiply_by_hopper(Context& context, const Inputs& inputs, const kernels::Output& output,
                          Stream stream) const;
  void reduce(Context& context, const kernels::Output& output, Stream stream) const;

  const Facts& facts_;
  const Problem& problem_;
  Plan plan_;
  Tiling tiling_;
  Inputs inputs_;
  std::array<bool, 3> packed_;
};

}  // namespace wavemm::gpu
