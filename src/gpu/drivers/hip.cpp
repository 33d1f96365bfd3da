#include "gpu/drivers/hip.hpp"

#include <pthread.h>

#include <ctime>
#include <map>
#include <memory>

#include "core/create_once.hpp"
#include "core/environment.hpp"
#include "core/error.hpp"

namespace wavemm::hip {
namespace {

namespace fs = std::filesystem;
using gpu::Memory;

constexpr std::string_view kRuntime = "libamdhip64";
constexpr const char* kAdvice =
    "no usable HIP runtime: install ROCm 6 or 7 (AMD's package is rocm-hip-runtime), and set "
    "ROCM_PATH if it is not in /opt/rocm";
constexpr const char* kRemedy =
    "Check that rocminfo lists a GPU, and that you may open /dev/kfd and /dev/dri (join the render "
    "group, or pass them to the container)";

class HipDriver final : public gpu::Driver {
 public:
  explicit HipDriver(const SharedLibrary& library)
      : Driver(library, {WAVEMM_BACKEND_HIP, "HIP", kRemedy}), api_(library) {
    if (library.has("hsa_system_get_info")) library.bind(ask_hsa_, "hsa_system_get_info");
  }

  /// HIP runs on HSA, which can be asked without being started. A HIP that does not link it is
  /// taken to be running.
  bool running() {
    constexpr int kMajorVersion = 0;
    std::uint16_t version = 0;
    if (ask_hsa_ == nullptr) return true;
    if (ask_hsa_(kMajorVersion, &version) != 0) return false;
    note_running();
    return true;
  }

  [[nodiscard]] Description describe(Ordinal ordinal) const override {
    DeviceProperties properties{};
    check(api_.device_properties(&properties, ordinal), "describe a GPU");
    return {properties.arch.data(), properties.units, properties.l2_bytes};
  }

  Visit enter(Ordinal ordinal) override {
    Visit visit{.ordinal = ordinal};
    check(api_.current_device(&visit.previous), "find the current GPU");
    if (visit.previous != ordinal) check(api_.set_device(ordinal), "select a GPU");
    return visit;
  }

  void leave(const Visit& visit) const noexcept override {
    if (visit.previous != visit.ordinal) api_.set_device(visit.previous);
  }

  /// A reset destroys the GPU's pools and leaves no sign, so a byte of its memory serves as one.
  std::uint64_t context_id(const Visit& visit) override {
    const std::scoped_lock lock(mutex_);
    Marker& marker = markers_[visit.ordinal];
    if (marker.memory == nullptr || buffer_id(marker.memory) != marker.id) {
      const gpu::RelaxedCapture relaxed(*this);
      check(allocate(&marker.memory, 1), "allocate memory");
      marker.id = buffer_id(marker.memory);
    }
    return marker.id.value_or(0);
  }

  /// A kernel may use all of an AMD GPU's shared memory without asking.
  void grant_shared_memory(Function /*function*/, int /*bytes*/) const override {}

  void launch(Function function, const gpu::Launch& launch, bool /*overlaps*/, void** parameters,
              gpu::Stream stream) const override {
    const auto [x, y, z] = launch.grid;
    // Under a graph capture, HIP itself does not check.
    if (std::uint64_t{x} * launch.threads > kMaxThreadsAlongX ||
        std::max(y, z) > kMaxBlocksAlongYZ) {
      fail(WAVEMM_UNSUPPORTED,
           "the product needs {}x{}x{} blocks of {} threads, more than HIP can launch: divide it",
           x, y, z, launch.threads);
    }
    check(api_.launch(function, x, y, z, launch.threads, 1, 1, launch.kernel.shared_bytes(), stream,
                      parameters, nullptr),
          "launch a kernel");
  }

 private:
  struct Marker {
    void* memory = nullptr;
    std::optional<std::uint64_t> id;
  };

  [[nodiscard]] Memory ask_about(const void* pointer) const override {
    PointerAttributes found{};
    if (!succeeded(api_.pointer_attributes(&found, pointer))) return {};
    switch (found.type) {
      case kMemoryTypeHost:
        return {Memory::Kind::pinned, found.device};
      case kMemoryTypeDevice:
        return {Memory::Kind::device, found.device};
      case kMemoryTypeManaged:
        return {Memory::Kind::managed, found.device};
      default:
        return {};
    }
  }

  [[nodiscard]] const char* explain(Result result) const override {
    const char* text = nullptr;
    api_.error_string(result, &text);
    api_.take_last_error();
    return text != nullptr ? text : "unknown error";
  }

  /// HIP keeps a failure for hipGetLastError(), where the caller would take it for its own.
  [[nodiscard]] bool succeeded(Result result) const {
    if (result != gpu::kSuccess) api_.take_last_error();
    return result == gpu::kSuccess;
  }

  [[nodiscard]] std::optional<std::uint64_t> buffer_id(void* memory) const {
    std::uint64_t id = 0;
    if (!succeeded(api_.pointer_attribute(&id, kPointerBufferId, memory))) return {};
    return id;
  }

  Api api_;
  int (*ask_hsa_)(int, void*) = nullptr;
  std::mutex mutex_;
  std::map<Ordinal, Marker> markers_;
};

constinit std::atomic<HipDriver*> opened = nullptr;

HipDriver& open_driver() {
  return create_once(opened, [] {
    auto driver = std::make_unique<HipDriver>(SharedLibrary(library_names(kRuntime), kAdvice));
    // The program may start HIP between its last call to wavemm and a fork.
    const auto before_fork = [] {
      if (HipDriver* known = opened) known->running();
    };
    pthread_atfork(before_fork, nullptr, nullptr);
    return driver;
  });
}

/// Looking takes the loader's lock, too much for every small product on the CPU. Once in each tick
/// of the coarse clock, at most 10 ms, is enough: HIP takes longer to load and start.
void open_if_loaded() {
  static constinit std::atomic<std::int64_t> last_look = -1;
  static constinit std::atomic<bool> unusable = false;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  const std::int64_t now = time.tv_sec * 1'000'000'000 + time.tv_nsec;
  if (last_look == now || unusable) return;
  try {
    if (!loaded_library(kRuntime).empty()) open_driver();
  } catch (const Error&) {
    unusable = true;
  }
  last_look = now;
}

}  // namespace

gpu::Driver* running_driver() {
  if (opened == nullptr) open_if_loaded();
  HipDriver* driver = opened;
  return driver != nullptr && driver->running() ? driver : nullptr;
}

gpu::Driver& driver() {
  HipDriver& driver = open_driver();
  driver.start();
  return driver;
}

std::vector<std::string> library_names(std::string_view stem) {
  if (std::string loaded = loaded_library(stem); !loaded.empty()) return {loaded};
  std::vector<std::string> names;
  const auto look_in = [&](const fs::path& folder, std::initializer_list<const char*> suffixes) {
    for (const char* suffix : suffixes) names.push_back(folder / std::string(stem).append(suffix));
  };
  // PyTorch's copies have no version in their names. Elsewhere, such a one may be ROCm 5's.
  if (const fs::path runtime = loaded_library(kRuntime); !runtime.empty()) {
    look_in(runtime.parent_path(), {".so.7", ".so.6", ".so"});
  }
  look_in("", {".so.7", ".so.6"});  // The loader's own search.
  for (const fs::path& root : {fs::path(environment("ROCM_PATH")), fs::path("/opt/rocm")}) {
    if (root.is_absolute()) look_in(root / "lib", {".so.7", ".so.6"});
  }
  return names;
}

}  // namespace wavemm::hip
