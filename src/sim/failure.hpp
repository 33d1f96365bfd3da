#pragma once

#include <fmt/format.h>

#include <new>
#include <string>
#include <type_traits>
#include <vector>

#include "wavemm/sim/runtime.hpp"

namespace wavemm::sim {

struct Failure {
  FaultKind kind;
  std::string message;
};

/// Throws a Failure from the scheduler. In a lane it abandons the lane's stack first, so the
/// arguments must own nothing, and it begins the message with "thread N ".
[[noreturn]] void vfail(FaultKind kind, fmt::string_view format, fmt::format_args args);

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(FaultKind kind, fmt::format_string<Args...> format,
                                                 Args... args) {
  vfail(kind, format, fmt::make_format_args(args...));
}

/// push_back for a lane, whose callers may not let an exception pass.
template <class T>
void append(std::vector<T>& items, std::type_identity_t<T> item) {
  try {
    return items.push_back(std::move(item));
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): fail() would not leave it.
  }
  fail(FaultKind::host, "runs the simulator out of memory");
}

}  // namespace wavemm::sim
