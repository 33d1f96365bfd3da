#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/mapping.hpp"
#include "sim/module.hpp"
#include "wavemm/sim/runtime.hpp"

namespace wavemm::sim {

enum class Access : std::uint8_t { read, write };

constexpr const char* verb(Access access) { return access == Access::read ? "reads" : "writes"; }

/// A buffer or a shared array.
struct Area {
  std::uintptr_t begin;
  Size bytes;
  const char* name;
  bool writable;
  bool shared;
  std::uint32_t shared_offset;  ///< Its place among all of the block's shared memory.
  std::array<Gaps, 3> gaps{};

  [[nodiscard]] bool holds(std::uintptr_t address, Size count) const {
    return address - begin <= bytes && count <= bytes - (address - begin);
  }

  /// For bytes that it holds.
  [[nodiscard]] bool meets_a_gap(std::uintptr_t address, Size count) const {
    Size offset = address - begin;
    for (const auto [period, used] : gaps) {
      if (period == 0) break;
      offset %= period;
      if (offset + count > used) return true;
    }
    return false;
  }
};

/// What the blocks on one host thread may touch, beside their stacks.
class AddressSpace {
 public:
  /// To be called on the thread that will run them.
  void open(const Launch& launch, const Module& module, std::span<const Region> regions);

  /// Fails unless one area holds all of those bytes. The result lasts until the next call.
  const Area& find(std::uintptr_t address, Size bytes, Access access) {
    if (dynamic_shared_.holds(address, bytes)) return dynamic_shared_;
    for (Size i = 0; i < areas_.size(); ++i) {
      if (!areas_[i].holds(address, bytes) || (access == Access::write && !areas_[i].writable) ||
          areas_[i].meets_a_gap(address, bytes)) {
        continue;
      }
      if (i < kBusyAreas) return areas_[i];
      next_evicted_ = (next_evicted_ + 1) % kBusyAreas;
      std::swap(areas_[i], areas_[next_evicted_]);
      return areas_[next_evicted_];
    }
    return find_shared_array(address, bytes, access);
  }

  [[nodiscard]] void* dynamic_shared() const {
    return reinterpret_cast<void*>(dynamic_shared_.begin);
  }
  [[nodiscard]] bool is_shared(std::uintptr_t address) const;

  /// No shared_offset reaches this.
  static constexpr Size kSharedOffsets = 512 * 1024;

 private:
  /// Areas in use move to this many places at the front.
  static constexpr Size kBusyAreas = 4;
  static constexpr Size kSharedMargin = 1 << 20;

  const Area& find_shared_array(std::uintptr_t address, Size bytes, Access access);
  [[nodiscard]] Area area_of(const Module::Symbol& array) const;
  [[noreturn]] void fail_outside(std::uintptr_t address, Size bytes, Access access) const;

  Mapping shared_memory_{2 * kSharedMargin + kSharedOffsets};
  Area dynamic_shared_{};
  std::vector<Area> areas_;
  Size next_evicted_ = 0;
  Target target_{};
  const Module* module_ = nullptr;
  Area thread_storage_{};
  Size static_shared_bytes_ = 0;  ///< Of the arrays touched so far.
  Size shared_end_ = 0;
};

}  // namespace wavemm::sim
