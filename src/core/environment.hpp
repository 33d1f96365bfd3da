#pragma once

#include <string_view>

namespace wavemm {

/// An environment variable's value. Empty if it is not set, and in a set-user-ID program, since
/// some variables name code to load.
std::string_view environment(const char* name);

}  // namespace wavemm
