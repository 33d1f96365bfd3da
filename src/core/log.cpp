#include "core/log.hpp"

#include <cstdio>
#include <string>

#include "core/environment.hpp"

namespace wavemm {

bool logging() {
  static const bool enabled =
      !environment("WAVEMM_LOG").empty() && environment("WAVEMM_LOG") != "0";
  return enabled;
}

void log_line(std::string_view text) {
  std::fputs(("wavemm: " + std::string(text) + "\n").c_str(), stderr);
}

}  // namespace wavemm
