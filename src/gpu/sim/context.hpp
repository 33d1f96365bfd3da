#pragma once

#include <vector>

#include "gpu/context.hpp"
#include "gpu/sim/kernels.hpp"

namespace wavemm::gpu {

/// Runs one call's kernels in the simulator, each to its end. They may touch only the memory that
/// has been declared. A fault throws WAVEMM_DEVICE_ERROR.
class SimContext final : public Context {
 public:
  explicit SimContext(SimKernels& kernels) : kernels_(kernels) {}

  /// D may be written, and the other operands read.
  void declare_operands(const Problem& problem);

  /// Takes a Program's workspace, and fills it with NaN.
  void declare_scratch(void* workspace, std::size_t bytes);

  void load(const KernelSpec& kernel) override { kernels_.get(kernel); }
  void launch(const Launch& launch, const void* arguments, Stream stream) override;
  [[nodiscard]] kernels::TensorMap map_of(const Tensor& tensor) const override;
  void* allocate(std::size_t bytes, Stream stream) override;
  void free(void* memory, Stream stream) noexcept override;

  /// Of each launch so far.
  [[nodiscard]] const std::vector<sim::Statistics>& statistics() const { return statistics_; }

 private:
  SimKernels& kernels_;
  std::vector<sim::Region> regions_;
  std::vector<sim::Statistics> statistics_;
};

}  // namespace wavemm::gpu
