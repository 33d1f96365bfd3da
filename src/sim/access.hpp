#pragma once

#include "sim/block.hpp"

// The checks of an access that the running lane is about to make. `code` is where it makes it.
namespace wavemm::sim {

/// Fails unless the bytes are in bounds, and the address is a multiple of `alignment`.
inline const Area& locate(const void* pointer, Size bytes, Size alignment, Access access) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  const Area& area = running.block->memory.find(address, bytes, access);
  if (address % alignment != 0) [[unlikely]] {
    fail(FaultKind::misaligned, "{} {} bytes at offset {} of {}, which is not aligned to {}",
         verb(access), bytes, address - area.begin, area.name, alignment);
  }
  return area;
}

inline Size offset_in(const Area& area, const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) - area.begin;
}

template <int kBytes>
void check_shared(const Area& area, Size offset, Access access, const void* code) {
  Block& block = *running.block;
  if (access == Access::read) {
    block.races.read<kBytes>(area, offset);
  } else {
    block.races.write<kBytes>(area, offset);
  }
  block.banks.log(block.lane(), code, area.shared_offset + offset, kBytes, access);
}

}  // namespace wavemm::sim
