#include "gpu/compilers/rtc.hpp"

#include <cstring>
#include <memory>
#include <utility>

#include "core/error.hpp"
#include "gpu/embedded.hpp"

namespace wavemm::gpu {

Rtc::Rtc(const SharedLibrary& library, std::string name, const std::string& prefix,
         const std::string& code)
    : name_(std::move(name)) {
  const auto bind = [&](auto& function, const std::string& suffix) {
    library.bind(function, (prefix + suffix).c_str());
  };
  bind(api_.error_string, "GetErrorString");
  bind(api_.create, "CreateProgram");
  bind(api_.destroy, "DestroyProgram");
  bind(api_.compile, "CompileProgram");
  bind(api_.log_size, "GetProgramLogSize");
  bind(api_.log, "GetProgramLog");
  bind(api_.code_size, "Get" + code + "Size");
  bind(api_.code, "Get" + code);
}

Compiler::Compiled Rtc::compile_with(const std::vector<std::string>& options,
                                     const std::string& source, const Target& target) const {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : embedded_files()) {
    names.push_back(name);
    texts.push_back(text);
  }
  Program program = nullptr;
  check(api_.create(&program, source.c_str(), "wavemm.cu", static_cast<int>(names.size()),
                    texts.data(), names.data()));
  const std::unique_ptr<Program, decltype(api_.destroy)> owner(&program, api_.destroy);

  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) arguments.push_back(option.c_str());
  const int result = api_.compile(program, static_cast<int>(arguments.size()), arguments.data());

  const auto fetch = [&](auto size_of, auto bytes_of) {
    std::size_t size = 0;
    check(size_of(program, &size));
    std::string bytes(size, '\0');
    check(bytes_of(program, bytes.data()));
    return bytes;
  };
  std::string log = fetch(api_.log_size, api_.log);
  log.resize(std::strlen(log.c_str()));  // Only NVRTC counts the terminator.
  if (result == kCompilationFailed) throw CompileError(name_, target, log);
  if (result != 0) {
    fail(WAVEMM_DEVICE_ERROR, "{} failed for {} ({}):\n{}", name_, target.name(),
         api_.error_string(result), log);
  }
  return {fetch(api_.code_size, api_.code), log};
}

void Rtc::check(int result) const {
  if (result != 0) fail(WAVEMM_DEVICE_ERROR, "{} failed: {}", name_, api_.error_string(result));
}

std::string Rtc::fingerprint(const SharedLibrary& library) {
  std::error_code ignored;
  return std::to_string(std::filesystem::file_size(library.path(), ignored));
}

}  // namespace wavemm::gpu
