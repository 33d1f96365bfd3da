#include "gpu/nvrtc.hpp"

#include <fmt/ranges.h>

#include <filesystem>
#include <memory>
#include <vector>

#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/shared_library.hpp"
#include "gpu/cuda_api.hpp"
#include "gpu/embedded.hpp"

namespace wavemm::gpu {
namespace {

namespace fs = std::filesystem;

constexpr int kNewestCuda = 13, kOldestCuda = 12;

/// A driver cannot load what the compiler of a later major version makes.
int newest_usable_cuda() {
  const cuda::Api* driver = cuda::installed_api();
  int version = 0;
  if (driver == nullptr || driver->driver_version(&version) != cuda::kSuccess) return kNewestCuda;
  return std::max(version / 1000, kOldestCuda);
}

SharedLibrary open_library() {
  if (const std::string named{environment("WAVEMM_NVRTC")}; !named.empty()) {
    return {{&named, 1}, "WAVEMM_NVRTC does not name a usable libnvrtc.so"};
  }
  std::vector<fs::path> folders{""};  // The loader's own search.
  for (const fs::path& folder : {fs::path(environment("CUDA_HOME")), fs::path("/usr/local/cuda")}) {
    if (folder.is_absolute()) folders.push_back(folder / "lib64");
  }
  if (const fs::path own = own_folder(); own.is_absolute()) folders.push_back(own / "nvrtc");
  const int newest = newest_usable_cuda();
  std::vector<std::string> names;
  for (int major = newest; major >= kOldestCuda; --major) {
    for (const fs::path& folder : folders) {
      names.push_back(folder / fmt::format("libnvrtc.so.{}", major));
    }
  }
  return {names,
          fmt::format("NVRTC, which compiles wavemm's GPU kernels, was not found: install "
                      "the CUDA {} toolkit, or pip's nvidia-cuda-nvrtc{} and set WAVEMM_NVRTC "
                      "to its libnvrtc.so.{}",
                      newest, newest == kOldestCuda ? "-cu12" : "", newest)};
}

std::vector<std::string> options_for(const std::string& arch) {
  return {"--gpu-architecture=" + arch, "--std=c++17", "--device-as-default-execution-space",
          "--ptxas-options=-v"};
}

}  // namespace

const Nvrtc& Nvrtc::get() {
  static const Nvrtc& instance = *new Nvrtc;
  return instance;
}

Nvrtc::Nvrtc() {
  const SharedLibrary library = open_library();
  int (*version)(int*, int*) = nullptr;
  library.bind(version, "nvrtcVersion");
  library.bind(error_string_, "nvrtcGetErrorString");
  library.bind(create_, "nvrtcCreateProgram");
  library.bind(destroy_, "nvrtcDestroyProgram");
  library.bind(compile_, "nvrtcCompileProgram");
  library.bind(log_size_, "nvrtcGetProgramLogSize");
  library.bind(log_, "nvrtcGetProgramLog");
  library.bind(code_size_, "nvrtcGetCUBINSize");
  library.bind(code_, "nvrtcGetCUBIN");
  int major = 0;
  int minor = 0;
  check(version(&major, &minor));
  // NVRTC opens this by its bare name, which fails outside the loader's path unless it is loaded.
  library.preload_neighbour(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
  // NVRTC does not report its patch level, so the size of its file stands in.
  std::error_code ignored;
  version_ = fmt::format("nvrtc {}.{} {}", major, minor, fs::file_size(library.path(), ignored));
}

std::string Nvrtc::identity(const std::string& arch) const {
  return fmt::format("{} {} {}", version_, fmt::join(options_for(arch), " "), embedded_digest());
}

Nvrtc::Compiled Nvrtc::compile(const std::string& source, const std::string& arch) const {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : embedded_files()) {
    names.push_back(name);
    texts.push_back(text);
  }
  Program program = nullptr;
  check(create_(&program, source.c_str(), "wavemm.cu", static_cast<int>(names.size()), texts.data(),
                names.data()));
  const std::unique_ptr<Program, decltype(destroy_)> owner(&program, destroy_);

  const std::vector<std::string> options = options_for(arch);
  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) arguments.push_back(option.c_str());
  const int result = compile_(program, static_cast<int>(arguments.size()), arguments.data());

  const auto fetch = [&](auto size_of, auto bytes_of) {
    std::size_t size = 0;
    check(size_of(program, &size));
    std::string bytes(size, '\0');
    check(bytes_of(program, bytes.data()));
    return bytes;
  };
  std::string log = fetch(log_size_, log_);
  log.pop_back();  // The terminator.
  if (result != 0) {
    fail(WAVEMM_DEVICE_ERROR, "NVRTC could not compile a kernel for {} ({}):\n{}", arch,
         error_string_(result), log);
  }
  return {fetch(code_size_, code_), log};
}

void Nvrtc::check(int result) const {
  if (result != 0) fail(WAVEMM_DEVICE_ERROR, "NVRTC failed: {}", error_string_(result));
}

}  // namespace wavemm::gpu
