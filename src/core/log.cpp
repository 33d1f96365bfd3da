#include "core/log.hpp"

#include <cstdio>
#include <string>

#include "core/create_once.hpp"
#include "core/environment.hpp"

namespace wavemm {

bool logging() {
  static constinit std::atomic<bool*> enabled{nullptr};
  return create_once(enabled, [] {
    const std::string_view value = environment("WAVEMM_LOG");
    return std::make_unique<bool>(!value.empty() && value != "0");
  });
}

void log_line(std::string_view text) {
  std::fputs(("wavemm: " + std::string(text) + "\n").c_str(), stderr);
}

}  // namespace wavemm
