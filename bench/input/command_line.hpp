#pragma once

#include <wavemm/wavemm.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/input/settings.hpp"
#include "bench/run_options.hpp"

namespace wavemm::bench {

struct CommandLine {
  Settings settings;
  RunOptions run;
  std::vector<std::string> drivers;  ///< Empty if none was asked for.
  wavemm_backend backend = WAVEMM_BACKEND_AUTO;
  int device = 0;
  std::optional<std::string> yaml, replay, json, arch, emit;
  std::string filter;
  std::int64_t random = 0;
  std::uint64_t seed = 1;
  bool csv = false, table = false;
  bool dry_run = false;
  bool info = false;
  bool compile_only = false;
};

/// Throws on a bad flag. Gives nothing if it has answered --help or --version.
std::optional<CommandLine> parse_command_line(int argc, const char* const* argv);

struct ParsedFlags {
  Settings settings;
  std::vector<std::string> unknown;
};

/// Reads the flags of a logged command, and throws if one lacks its value.
using FlagParser = std::function<ParsedFlags(const std::string&)>;

FlagParser make_flag_parser();

}  // namespace wavemm::bench
