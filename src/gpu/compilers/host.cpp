#include "gpu/compilers/host.hpp"

#include <fmt/ranges.h>

#include <iterator>
#include <sstream>
#include <utility>

#include "core/environment.hpp"
#include "core/error.hpp"

namespace wavemm::gpu {
namespace {

constexpr const char* kAdvice = "the sim back end needs g++ or clang++: set WAVEMM_SIM_CXX to one";

bool is_clang(const std::string& about) { return about.find("clang version") != std::string::npos; }

std::string describe(std::vector<std::string> command) {
  const std::string name = command[0];
  command.emplace_back("-v");
  Workshop::Outcome outcome;
  try {
    outcome = Workshop().run(command);
  } catch (const Error& error) {
    if (error.status() != WAVEMM_UNAVAILABLE) throw;
    fail(WAVEMM_UNAVAILABLE, "{}; {}", error.what(), kAdvice);
  }
  const bool is_gcc = outcome.output.find("COLLECT_GCC=") != std::string::npos;
  if (!is_gcc && !is_clang(outcome.output)) {
    fail(WAVEMM_UNAVAILABLE, "{} is neither GCC nor Clang; {}", name, kAdvice);
  }
  return outcome.output;
}

/// The source, with its entry point exported under kSymbol.
std::string exporting(const std::string& source) {
  constexpr std::string_view kEntry = "WAVEMM_ENTRY(";
  const std::size_t name = source.rfind(kEntry) + kEntry.size();
  return formatted("{}WAVEMM_SIM_EXPORT({}, {});\n", source, HostCompiler::kSymbol,
                   source.substr(name, source.find(',', name) - name));
}

}  // namespace

std::vector<std::string> HostCompiler::default_command() {
  std::vector<std::string> command{std::string(environment("WAVEMM_SIM_CXX"))};
  if (command[0].empty()) {
    std::istringstream words{std::string(environment("CXX"))};
    command.assign(std::istream_iterator<std::string>(words), {});
  }
  if (command.empty()) return {"c++"};
  // It will run in another folder.
  if (command[0].find('/') != std::string::npos) command[0] = std::filesystem::absolute(command[0]);
  return command;
}

HostCompiler::HostCompiler(std::vector<std::string> command, std::string simulator)
    : command_(std::move(command)), simulator_(std::move(simulator)), about_(describe(command_)) {}

std::string HostCompiler::identity(const Target& target) const {
  return formatted("{}{}", about_, fmt::join(command_for(target), " "));
}

Compiler::Compiled HostCompiler::compile(const std::string& source, const Target& target) const {
  const Workshop workshop;
  write_headers(workshop);
  workshop.write("wavemm.cpp", exporting(source));
  std::vector<std::string> command = command_for(target);
  command.insert(command.end(), {"wavemm.cpp", simulator_, "-o", "wavemm.so"});
  const auto [succeeded, log] = workshop.run(command);
  if (!succeeded) throw CompileError(command_[0], target, log);
  return {workshop.read("wavemm.so"), log};
}

std::vector<std::string> HostCompiler::command_for(const Target& target) const {
  std::vector<std::string> command = command_;
  command.insert(command.end(),
                 {is_clang(about_) ? "@wavemm/sim/clang.flags" : "@wavemm/sim/gcc.flags",
                  target.is_nvidia() ? formatted("-DWAVEMM_SIM_SM={}", target.number)
                                     : formatted("-DWAVEMM_SIM_GFX={:#x}", target.number),
                  "-std=c++17", "-shared", "-fPIC", "-fvisibility=hidden", "-I."});
  if (target.wide_waves()) command.emplace_back("-DWAVEMM_SIM_WAVE64");
  return command;
}

}  // namespace wavemm::gpu
