#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/address_space.hpp"
#include "sim/failure.hpp"
#include "sim/hardware.hpp"

namespace wavemm::sim {

/// Counts bank conflicts. Lanes run one at a time, so it logs their accesses to shared memory and
/// then finds those that the wave would have issued as one instruction.
class BankCounter {
 public:
  void open(Target target);

  /// `bytes` is a power of two up to 16, and divides `offset`.
  void log(int lane, const void* code, std::uint32_t offset, int bytes, Access access) {
    const auto instruction = reinterpret_cast<std::uintptr_t>(code) << 8 | bytes << 1 |
                             static_cast<unsigned>(access == Access::write);
    if (logs_[lane].size() == kLongestLog) [[unlikely]] {
      fail(FaultKind::limit, "has used shared memory {} times without a barrier: does it spin?",
           kLongestLog);
    }
    append(logs_[lane], {static_cast<std::uint32_t>(instruction), offset});
    logged_ |= Lanes{1} << lane;
  }

  /// Empties the log into `statistics`.
  void count(Statistics& statistics) {
    if (logged_ != 0) count_log(statistics);
  }

 private:
  static constexpr Size kLongestLog = 1 << 20;

  struct Entry {
    std::uint32_t instruction;  ///< The low bits of its address, its size, and whether it writes.
    std::uint32_t offset;
  };

  /// How an access of one size is served.
  struct Service {
    int banks;                  ///< Of 4 bytes each.
    std::vector<Lanes> phases;  ///< The lanes that go in one cycle, if they do not conflict.
  };

  using Offsets = std::array<std::uint32_t, kMaxWaveSize>;

  static Service service_of(Target target, int bytes, Access access);
  void count_log(Statistics& statistics);
  [[nodiscard]] int extra_cycles(const Offsets& offsets, Lanes lanes, int bytes,
                                 Access access) const;

  std::array<std::array<Service, 3>, 2> services_;  ///< By access, then for 4, 8 and 16 bytes.
  std::array<std::vector<Entry>, kMaxWaveSize> logs_;
  Lanes logged_ = 0;
};

}  // namespace wavemm::sim
