#pragma once

#include <cstdlib>
#include <string_view>

namespace wavemm {

/// An environment variable's value. Empty if it is not set, and in a set-user-ID program, since
/// some variables name code to load.
inline std::string_view environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace wavemm
