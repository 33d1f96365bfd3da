#pragma once

#include <vector>

#include "bench/arena.hpp"
#include "bench/input/case.hpp"
#include "bench/timing/timing.hpp"

namespace wavemm::bench {

/// The matrices of the current case: once on the host, and as rotating copies on the device.
class Operands {
 public:
  /// Bounds the size of a graph. Only operands under a few tens of KiB meet it.
  static constexpr std::int64_t kMaxCopies = 8192;

  Operands(const harness::Device& device, harness::Stream& stream);

  /// Makes room for a case, or throws. Growing moves the memory.
  void reserve(const Case& test);

  /// Where a case that has room will find its first copy.
  [[nodiscard]] Addresses first_copy(const Case& test) const;

  /// Generates the inputs of a case, and copies them to the device.
  void load(const Case& test);

  /// See as_called().
  [[nodiscard]] const harness::Product& on_host() const { return on_host_; }
  [[nodiscard]] const std::vector<Addresses>& copies() const { return copies_; }

  /// Resets the last copy's D, to C or else to unwritten. Then replays `graph`, and brings that D
  /// to on_host().
  void fetch_output_of(const harness::Graph& graph, bool from_c);

 private:
  const harness::Device* device_;
  harness::Stream* stream_;
  Arena host_memory_, device_memory_;
  harness::Product on_host_;
  std::vector<Addresses> copies_;
  void* last_d_ = nullptr;
};

}  // namespace wavemm::bench
