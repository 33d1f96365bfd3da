#pragma once

#include <cstddef>
#include <cstdint>

namespace wavemm::cpu {

/// Each has memory of its own.
enum class Purpose : std::uint8_t { packing, sums };

/// At least `bytes` of the calling thread's own memory, aligned to a cache line; null if there is
/// no room. It is kept for the next call, which may move it, and freed when the thread ends.
std::byte* thread_scratch(std::size_t bytes, Purpose purpose = Purpose::packing) noexcept;

}  // namespace wavemm::cpu
