#pragma once

#include <cstdint>

namespace wavemm::gpu {

/// Where a pointer leads.
struct Memory {
  enum class Kind : std::uint8_t { host, pinned, managed, device };

  Kind kind = Kind::host;
  int ordinal = 0;  ///< The GPU that allocated it, unless it is plain host memory.

  [[nodiscard]] bool belongs_to_gpu() const {
    return kind == Kind::managed || kind == Kind::device;
  }
};

/// Never starts the driver, so that a program that multiplies only on the CPU can still fork.
Memory locate(const void* pointer);

}  // namespace wavemm::gpu
