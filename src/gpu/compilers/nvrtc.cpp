// NVIDIA's run-time compiler.
#include <fmt/ranges.h>

#include <filesystem>

#include "core/environment.hpp"
#include "core/formatted.hpp"
#include "gpu/compilers/rtc.hpp"
#include "gpu/drivers/cuda.hpp"

namespace wavemm::gpu {
namespace {

namespace fs = std::filesystem;

constexpr int kNewestCuda = 13, kOldestCuda = 12;

/// A driver cannot load what the compiler of a later major version makes.
int newest_usable_cuda() {
  const Driver* driver = cuda::installed_driver();
  int version = 0;
  if (driver == nullptr || driver->driver_version(&version) != kSuccess) return kNewestCuda;
  return std::max(version / 1000, kOldestCuda);
}

SharedLibrary open_library() {
  if (const std::string named{environment("WAVEMM_NVRTC")}; !named.empty()) {
    return {{&named, 1}, "WAVEMM_NVRTC does not name a usable libnvrtc.so"};
  }
  const fs::path own = own_folder();
  std::vector<fs::path> folders;
  // In a wheel, this library is in site-packages/wavemm/lib, and pip's NVRTC was asked for.
  if (own.is_absolute() && own.parent_path().filename() == "wavemm") {
    for (const char* package : {"cu13", "cuda_nvrtc"})
      folders.push_back(own.parent_path().parent_path() / "nvidia" / package / "lib");
  }
  folders.emplace_back("");  // The loader's own search.
  for (const fs::path& folder : {fs::path(environment("CUDA_HOME")), fs::path("/usr/local/cuda")}) {
    if (folder.is_absolute()) folders.push_back(folder / "lib64");
  }
  if (own.is_absolute()) folders.push_back(own / "nvrtc");
  const int newest = newest_usable_cuda();
  std::vector<std::string> names;
  for (int major = newest; major >= kOldestCuda; --major) {
    for (const fs::path& folder : folders) {
      names.push_back(folder / formatted("libnvrtc.so.{}", major));
    }
  }
  return {names, formatted("NVRTC, which compiles wavemm's GPU kernels, was not found: install "
                           "the CUDA {} toolkit, or pip's nvidia-cuda-nvrtc{} and set WAVEMM_NVRTC "
                           "to its libnvrtc.so.{}",
                           newest, newest == kOldestCuda ? "-cu12" : "", newest)};
}

std::vector<std::string> options_for(const Target& target) {
  return {"--gpu-architecture=" + target.processor, "--std=c++17",
          "--device-as-default-execution-space", "--ptxas-options=-v"};
}

class Nvrtc final : public Rtc {
 public:
  explicit Nvrtc(const SharedLibrary& library) : Rtc(library, "NVRTC", "nvrtc", "CUBIN") {
    int (*version)(int*, int*) = nullptr;
    library.bind(version, "nvrtcVersion");
    int major = 0;
    int minor = 0;
    check(version(&major, &minor));
    // NVRTC opens this by its bare name, which fails outside the loader's path unless it is loaded.
    library.preload_neighbour(formatted("libnvrtc-builtins.so.{}.{}", major, minor));
    version_ = formatted("nvrtc {}.{} {}", major, minor, fingerprint(library));
  }

  [[nodiscard]] std::string identity(const Target& target) const override {
    return formatted("{} {}", version_, fmt::join(options_for(target), " "));
  }

  [[nodiscard]] Compiled compile(const std::string& source, const Target& target) const override {
    return compile_with(options_for(target), source, target);
  }

 private:
  std::string version_;
};

}  // namespace

const Compiler& nvrtc() {
  static const Nvrtc& instance = *new Nvrtc(open_library());
  return instance;
}

}  // namespace wavemm::gpu
