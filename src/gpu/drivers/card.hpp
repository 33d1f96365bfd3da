#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include "gpu/device.hpp"
#include "gpu/drivers/driver_context.hpp"

namespace wavemm::gpu {

/// A GPU behind a vendor's driver.
class Card final : public GpuDevice {
 public:
  /// Throws WAVEMM_UNSUPPORTED if wavemm cannot use this GPU.
  Card(Driver& driver, Ordinal ordinal);

  /// Throws unless this GPU's kernels can use the memory. `name` is the argument's.
  void check_can_reach(const Memory& memory, const char* name) const;

 private:
  enum class Verdict : std::uint8_t { unknown, passed, failed };

  void with_context(const std::function<void(Context&)>& work) const override;
  void check_workspace(const void* workspace) const override;
  [[nodiscard]] bool trusts_matrix_unit(const Problem& problem) const override;
  [[nodiscard]] bool passes_self_check(const Problem& problem) const;

  Context& context_of(std::uint64_t id) const;

  Driver& driver_;
  mutable std::mutex mutex_;
  mutable std::map<std::uint64_t, DriverContext> contexts_;
  mutable std::mutex checking_;
  /// For each type of inputs and of sums.
  mutable std::array<std::array<std::atomic<Verdict>, kTypes.size()>, kTypes.size()> verdicts_{};
};

}  // namespace wavemm::gpu
