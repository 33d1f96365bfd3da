#pragma once

#include <cstddef>
#include <functional>

#include "core/plan.hpp"
#include "core/problem.hpp"

namespace wavemm::staging {

/// A device with memory of its own, as staging uses it. The host orders all of its work, by
/// waiting.
///
/// Areas are allocations on the device. Slots are pinned memory on the host, each with at most one
/// copy in flight, which may overlap the product and the other slots' copies.
class Remote {
 public:
  static constexpr int kAreas = 5, kSlots = 3;

  Remote() = default;
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;
  virtual ~Remote() = default;

  /// Calls `work` while no other thread uses this. The functions below are only for `work`. When
  /// this returns or throws, nothing is in flight.
  virtual void use(const std::function<void()>& work) = 0;

  /// Gives an area this size, and forgets its contents. Throws WAVEMM_OUT_OF_MEMORY, leaving 0.
  virtual void resize(int area, std::size_t bytes) = 0;
  [[nodiscard]] virtual std::size_t size_of(int area) const = 0;
  /// An operand at the start of an area, with no type or strides yet.
  [[nodiscard]] virtual Operand operand_in(int area) const = 0;

  [[nodiscard]] virtual std::byte* slot(int slot) const = 0;
  virtual void upload(int slot, int area, std::size_t offset, std::size_t bytes) = 0;
  virtual void download(int slot, int area, std::size_t offset, std::size_t bytes) = 0;
  virtual void await_slot(int slot) = 0;

  /// Starts a normalised product, with the default plan if there is none.
  virtual void multiply(const Problem& problem, const Plan* plan) = 0;
  virtual void await_product() = 0;
};

inline constexpr std::size_t kSlotBytes = std::size_t{8} << 20;

}  // namespace wavemm::staging
