#pragma once

#include <string_view>

namespace wavemm {

/// Whether WAVEMM_LOG asks for a log.
bool logging();

/// Writes one whole line to standard error.
void log_line(std::string_view text);

}  // namespace wavemm
