#pragma once

#include <algorithm>
#include <bit>

#include "sim/block.hpp"

// The checks of an access that the running lane is about to make. `code` is where it makes it.
namespace wavemm::sim {

/// Fails unless the bytes are in bounds, and the address is a multiple of `alignment`.
inline const Area& locate(const volatile void* pointer, Size bytes, Size alignment, Access access) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  const Area& area = running.block->memory.find(address, bytes, access);
  if (address % alignment != 0) [[unlikely]] {
    fail(FaultKind::misaligned, "{} {} bytes at offset {} of {}, which is not aligned to {}",
         verb(access), bytes, address - area.begin, area.name, alignment);
  }
  return area;
}

inline Size offset_in(const Area& area, const volatile void* pointer) {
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

/// An access whose type is aligned to its size.
template <int kBytes, Access kAccess>
[[gnu::noinline]] void check_aligned(const void* pointer, const void* code) {
  const Area& area = locate(pointer, kBytes, kBytes, kAccess);
  if (area.shared) check_shared<kBytes>(area, offset_in(area, pointer), kAccess, code);
}

/// Any other, taken as the fewest aligned pieces.
template <Access kAccess>
[[gnu::noinline]] void check_range(const void* pointer, Size bytes, const void* code) {
  if (bytes == 0) return;
  const Area& area = locate(pointer, bytes, 1, kAccess);
  if (!area.shared) return;
  for (Size offset = offset_in(area, pointer), end = offset + bytes; offset < end;) {
    const Size piece =
        std::min(std::bit_floor(end - offset), Size{1} << std::countr_zero(offset | 16));
    switch (piece) {
      case 16:
        check_shared<16>(area, offset, kAccess, code);
        break;
      case 8:
        check_shared<8>(area, offset, kAccess, code);
        break;
      case 4:
        check_shared<4>(area, offset, kAccess, code);
        break;
      case 2:
        check_shared<2>(area, offset, kAccess, code);
        break;
      default:
        check_shared<1>(area, offset, kAccess, code);
    }
    offset += piece;
  }
}

}  // namespace wavemm::sim
