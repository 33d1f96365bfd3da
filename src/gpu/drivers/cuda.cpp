#include "gpu/drivers/cuda.hpp"

#include <map>
#include <memory>
#include <optional>

#include "core/create_once.hpp"
#include "core/error.hpp"

namespace wavemm::cuda {
namespace {

using gpu::Memory;

class CudaDriver final : public gpu::Driver {
 public:
  explicit CudaDriver(const SharedLibrary& library)
      : Driver(library, {WAVEMM_BACKEND_CUDA, "CUDA", "Check that nvidia-smi lists a GPU"}),
        api_(library) {}

  [[nodiscard]] const Api& api() const { return api_; }

  [[nodiscard]] Description describe(Ordinal ordinal) const override {
    const auto attribute = [&](int which) {
      int value = 0;
      check(api_.device_attribute(&value, which, ordinal), "describe a GPU");
      return value;
    };
    return {.arch = formatted("sm_{}{}", attribute(kComputeCapabilityMajor),
                              attribute(kComputeCapabilityMinor)),
            .units = attribute(kMultiprocessorCount),
            .l2_bytes = attribute(kL2CacheSize)};
  }

  /// Keeps the caller's context if it is on this GPU, and else borrows the GPU's primary one.
  Visit enter(Ordinal ordinal) override {
    Visit visit{.ordinal = ordinal};
    check(api_.current_context(&visit.context), "find the current context");
    if (visit.context != nullptr) {
      check(api_.current_device(&visit.previous), "find the current GPU");
    }
    if (visit.previous == ordinal) return visit;
    visit.context = primary_context(ordinal);
    check(api_.push_context(visit.context), "enter a context");
    return visit;
  }

  void leave(const Visit& visit) const noexcept override {
    void* borrowed = nullptr;
    if (visit.previous != visit.ordinal) api_.pop_context(&borrowed);
  }

  std::uint64_t context_id(const Visit& visit) override {
    unsigned long long id = 0;
    check(api_.context_id(visit.context, &id), "identify a context");
    return id;
  }

  void grant_shared_memory(Function function, int bytes) const override {
    check(api_.set_function_attribute(function, kFunctionMaxDynamicSharedBytes, bytes),
          "grant a kernel its shared memory");
  }

  void launch(Function function, const gpu::Launch& launch, bool overlaps, void** parameters,
              gpu::Stream stream) const override {
    std::array<LaunchAttribute, 2> attributes{};
    LaunchConfig config{.grid = launch.grid,
                        .block = {static_cast<unsigned>(launch.threads), 1, 1},
                        .shared_bytes = static_cast<unsigned>(launch.kernel.shared_bytes()),
                        .stream = stream,
                        .attributes = attributes.data(),
                        .attribute_count = 0};
    if (const auto [x, y] = launch.cluster; x * y > 1) {
      attributes[config.attribute_count++] = {kLaunchClusterDimension, {x, y, 1}};
    }
    if (overlaps) attributes[config.attribute_count++] = {kLaunchProgrammaticSerialization, {1}};
    check(api_.launch(&config, function, parameters, nullptr), "launch a kernel");
  }

 private:
  /// This call fails, and does not start the driver, if nothing else has.
  [[nodiscard]] Memory ask_about(const void* pointer) const override {
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    constexpr std::array kAsked{kPointerMemoryType, kPointerIsManaged, kPointerDeviceOrdinal};
    std::array<void*, kAsked.size()> answers{&type, &managed, &ordinal};
    const Result result =
        api_.pointer_attributes(kAsked.size(), kAsked.data(), answers.data(), pointer);
    if (result != gpu::kSuccess || type == 0) return {};
    if (managed != 0) return {Memory::Kind::managed, ordinal};
    return {type == kMemoryTypeDevice ? Memory::Kind::device : Memory::Kind::pinned, ordinal};
  }

  [[nodiscard]] const char* explain(Result result) const override {
    const char* text = nullptr;
    api_.error_string(result, &text);
    return text != nullptr ? text : "unknown error";
  }

  void* primary_context(Ordinal ordinal) {
    const std::scoped_lock lock(mutex_);
    void*& context = primary_contexts_[ordinal];
    if (context == nullptr)
      check(api_.retain_primary_context(&context, ordinal), "create a context");
    return context;
  }

  Api api_;
  std::mutex mutex_;
  std::map<Ordinal, void*> primary_contexts_;
};

struct Installation {
  Installation() {
    try {
      driver.emplace(SharedLibrary(
          std::array<std::string, 1>{"libcuda.so.1"},
          "no usable NVIDIA driver: install version 525 or later (Debian: nvidia-driver; Ubuntu: "
          "ubuntu-drivers install), or start the container with --gpus all"));
    } catch (const Error& error) {
      why_missing = error.what();
    }
  }

  std::optional<CudaDriver> driver;
  std::string why_missing;
};

Installation& installation() {
  // Calls on the CPU come this way too, and those must survive a fork.
  static constinit std::atomic<Installation*> found{nullptr};
  return create_once(found, [] { return std::make_unique<Installation>(); });
}

CudaDriver& started_driver() {
  auto& [driver, why_missing] = installation();
  if (!driver) throw Error(WAVEMM_UNAVAILABLE, why_missing);
  driver->start();
  return *driver;
}

}  // namespace

gpu::Driver* installed_driver() {
  std::optional<CudaDriver>& found = installation().driver;
  return found ? &*found : nullptr;
}

gpu::Driver& driver() { return started_driver(); }

const Api& api() { return started_driver().api(); }

void check(Result result, const char* action) {
  if (result != gpu::kSuccess) driver().check(result, action);
}

}  // namespace wavemm::cuda
