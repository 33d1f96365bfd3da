#pragma once

#include <cstddef>
#include <vector>

#include "gpu/panels.hpp"
#include "gpu/pass.hpp"

namespace wavemm::gpu {

/// Carries out a plan, a panel at a time. All use the same scratch memory.
class Program {
 public:
  Program(const Facts& facts, const Problem& problem, const Plan& plan);

  /// One that multiplies comes first.
  [[nodiscard]] std::vector<KernelSpec> kernels() const;
  [[nodiscard]] std::size_t workspace_bytes() const;

  void launch(Context& context, void* workspace, Stream stream) const;

 private:
  /// With those of the first panel, they stand for all.
  [[nodiscard]] std::vector<Pass> other_corners() const;

  const Facts& facts_;
  Plan plan_;
  Panels panels_;
  Pass first_;
};

}  // namespace wavemm::gpu
