// Clang as a process, for AMD targets that no hipRTC at hand knows.
#include <fmt/ranges.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <sstream>

#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/number.hpp"
#include "gpu/compilers/amd.hpp"
#include "gpu/compilers/compiler.hpp"
#include "gpu/compilers/workshop.hpp"

namespace wavemm::gpu {
namespace {

namespace fs = std::filesystem;

/// "gfx942", with no features.
std::string bare_processor(const Target& target) {
  return target.processor.substr(0, target.processor.find(':'));
}

std::vector<std::string> options_for(const Target& target) {
  std::vector<std::string> options = amd_options(target);
  // Every ROCm 6 and 7 loads version 5, which is no longer Clang's default.
  options.insert(options.end(), {"-x", "hip", "-nogpulib", "--offload-device-only",
                                 "--no-gpu-bundle-output", "-mcode-object-version=5", "-I."});
  return options;
}

class Clang final : public Compiler {
 public:
  explicit Clang(const std::string& program)
      : program_(program),
        about_(
            Workshop()
                .run({program, "--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"})
                .output) {}

  [[nodiscard]] bool knows(const Target& target) const {
    return about_.find(formatted("\t{}\n", bare_processor(target))) != std::string::npos;
  }

  [[nodiscard]] std::string identity(const Target& target) const override {
    return formatted("{} {}", about_.substr(0, about_.find('\n')),
                     fmt::join(options_for(target), " "));
  }

  [[nodiscard]] Compiled compile(const std::string& source, const Target& target) const override {
    const Workshop workshop;
    workshop.write_embedded_files();
    workshop.write("wavemm.hip", source);
    std::vector<std::string> command = options_for(target);
    command.insert(command.begin(), program_);
    command.insert(command.end(), {"wavemm.hip", "-o", "wavemm.co"});
    const auto [succeeded, log] = workshop.run(command);
    if (succeeded) return {workshop.read("wavemm.co"), log};
    if (log.find("unable to execute command") != std::string::npos) {
      fail(WAVEMM_UNAVAILABLE,
           "{} could not run its tools; is the lld of its version installed?\n{}", program_, log);
    }
    throw CompileError(program_, target, log);
  }

 private:
  std::string program_;
  std::string about_;  ///< Its version, then a line for each processor.
};

/// Each clang++-N on PATH, the latest first, and then each plain clang++.
std::vector<std::string> programs_on_path() {
  constexpr std::string_view kNumbered = "clang++-";
  std::multimap<int, std::string, std::greater<>> by_version;
  std::istringstream folders{std::string(environment("PATH"))};
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.starts_with('/')) continue;
    std::error_code error;
    for (fs::directory_iterator it(folder, error), end; it != end; it.increment(error)) {
      const std::string name = it->path().filename();
      std::optional<int> version;
      if (name == "clang++") version = 0;
      if (name.starts_with(kNumbered)) version = parse_number<int>(name.substr(kNumbered.size()));
      if (version && access(it->path().c_str(), X_OK) == 0)
        by_version.emplace(*version, it->path());
    }
  }
  std::vector<std::string> programs;
  programs.reserve(by_version.size());
  for (const auto& [version, program] : by_version) programs.push_back(program);
  return programs;
}

const Clang& clang_at(const std::string& program) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::string, Clang>;
  const std::scoped_lock lock(mutex);
  return known.try_emplace(program, program).first->second;
}

}  // namespace

const Compiler& clang_for(const Target& target) {
  if (const fs::path named = environment("WAVEMM_CLANG"); !named.empty()) {
    const Clang& clang = clang_at(named.has_parent_path() ? fs::absolute(named) : named);
    if (clang.knows(target)) return clang;
    fail(WAVEMM_UNAVAILABLE, "WAVEMM_CLANG ({}) is not a Clang that knows {}", named.string(),
         bare_processor(target));
  }
  for (const std::string& program : programs_on_path()) {
    if (const Clang& clang = clang_at(program); clang.knows(target)) return clang;
  }
  fail(WAVEMM_UNAVAILABLE,
       "no clang++ on PATH knows {}: install a later one with its lld (Debian: clang-22 and "
       "lld-22), or set WAVEMM_CLANG",
       bare_processor(target));
}

}  // namespace wavemm::gpu
