#pragma once

#include <fmt/format.h>

#include <string>

namespace wavemm {

std::string vformatted(fmt::string_view format, fmt::format_args args);

/// fmt::format(), whose code would otherwise take seconds to compile in each file that calls it.
template <class... Args>
std::string formatted(fmt::format_string<Args...> format, Args&&... args) {
  return vformatted(format, fmt::make_format_args(args...));
}

}  // namespace wavemm
