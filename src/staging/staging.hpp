// Products in host memory, on a device that cannot reach it.
#pragma once

#include "cpu/machine.hpp"
#include "staging/remote.hpp"

namespace wavemm::staging {

struct Limits {
  std::size_t device_bytes;
  std::size_t slot_bytes = kSlotBytes;
};

/// Half of a device's memory, or WAVEMM_DEVICE_MIB if that is set. Throws if it is wrong.
std::size_t memory_limit(std::size_t device_bytes);

/// The device forms A * B in panels, and the host writes D from them. So C never travels, and each
/// element of D is either finished or untouched.
class Staging {
 public:
  /// The problem is normalised and not empty, and has no array of pointers and no i4.
  Staging(const cpu::Machine& host, const Problem& problem);

  /// Throws WAVEMM_OUT_OF_MEMORY only before it has written to D.
  void run(Remote& remote, const Limits& limits, const Plan* plan);

  /// After run() has thrown, calls `visit` with each part of the problem that is still to do.
  void for_each_unfinished(const std::function<void(const Problem&)>& visit) const;

 private:
  using Index = std::int64_t;
  using Visit = std::function<void(const Part&)>;

  void reserve(Remote& remote);
  void run_panels(Remote& remote, const Plan* plan);
  [[nodiscard]] bool choose_panel(std::size_t bytes);
  void for_each_panel(const Visit& visit) const;
  void for_each_slice(const Part& whole, Type type, const Visit& visit) const;

  Operand upload(Remote& remote, int area, const Operand& x, Part part) const;
  void finish(Remote& remote, int area, const Part& panel);

  const cpu::Machine& host_;
  Problem p_;
  Limits limits_{};
  Type sum_;
  Part panel_;  ///< The size of a whole one.
  Index finished_slices_ = 0;
};

}  // namespace wavemm::staging
