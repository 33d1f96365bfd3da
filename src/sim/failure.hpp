#pragma once

#include <fmt/format.h>

#include <string>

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

}  // namespace wavemm::sim
