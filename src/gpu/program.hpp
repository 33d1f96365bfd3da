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
  /// One, or a gated product's two.
  template <class Visit>
  void for_each_pass(const Problem& panel, void* gates, const Visit& visit) const;
  /// With `first_`, these stand for all.
  template <class Visit>
  void for_each_other_kind(const Visit& visit) const;

  const Facts& facts_;
  Plan plan_;
  Panels panels_;
  std::int64_t gate_bytes_;  ///< 0 unless the halves of a gated product run apart.
  Pass first_;
};

}  // namespace wavemm::gpu
