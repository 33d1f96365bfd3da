#pragma once

#include <cstddef>

namespace wavemm::cpu {

/// At least `bytes` of the calling thread's own memory, aligned to a cache line; null if there is
/// no room. It is kept for the next call, which may move it, and freed when the thread ends.
std::byte* thread_scratch(std::size_t bytes) noexcept;

}  // namespace wavemm::cpu
