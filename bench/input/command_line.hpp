#pragma once

#include <wavemm/wavemm.h>

#include <optional>
#include <string>
#include <vector>

#include "bench/input/settings.hpp"
#include "bench/run_options.hpp"

namespace wavemm::bench {

struct CommandLine {
  Settings settings;
  RunOptions run;
  std::vector<std::string> drivers{"wavemm"};
  wavemm_backend backend = WAVEMM_BACKEND_AUTO;
  int device = 0;
  std::optional<std::string> yaml, json, arch, emit;
  std::string filter;
  bool info = false;
  bool compile_only = false;
};

/// Throws on a bad flag. Gives nothing if it has answered --help or --version.
std::optional<CommandLine> parse_command_line(int argc, const char* const* argv);

}  // namespace wavemm::bench
