#include "gpu/cuda_api.hpp"

#include <pthread.h>

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "core/create_once.hpp"
#include "core/error.hpp"
#include "core/shared_library.hpp"

namespace wavemm::cuda {
namespace {

struct Installation {
  std::optional<Api> api;
  std::string why_missing;
};

Installation open_driver() {
  try {
    const SharedLibrary library(
        std::array<std::string, 1>{"libcuda.so.1"},
        "no usable NVIDIA driver: install version 525 or later (Debian: nvidia-driver; Ubuntu: "
        "ubuntu-drivers install), or start the container with --gpus all");
    Api api;
#define WAVEMM_BIND(name, symbol, parameters) library.bind(api.name, #symbol);
    WAVEMM_CUDA_FUNCTIONS(WAVEMM_BIND)
#undef WAVEMM_BIND
    return {.api = api};
  } catch (const Error& error) {
    return {.why_missing = error.what()};
  }
}

const Installation& installation() {
  // Calls on the CPU come this way too, and those must survive a fork.
  static constinit std::atomic<Installation*> found{nullptr};
  return create_once(found, [] { return std::make_unique<Installation>(open_driver()); });
}

std::atomic<bool> forked_after_start;

const char* describe(const Api& driver, Result result) {
  const char* text = nullptr;
  driver.error_string(result, &text);
  return text != nullptr ? text : "unknown error";
}

}  // namespace

const Api* installed_api() {
  const std::optional<Api>& found = installation().api;
  return found ? &*found : nullptr;
}

const Api& api() {
  const Api* driver = installed_api();
  if (driver == nullptr) throw Error(WAVEMM_UNAVAILABLE, installation().why_missing);
  static const Result started = [driver] {
    pthread_atfork(nullptr, nullptr, [] { forked_after_start = true; });
    return driver->init(0);
  }();
  if (started != kSuccess) {
    fail(WAVEMM_UNAVAILABLE,
         "the NVIDIA driver did not start: {}. Check that nvidia-smi lists a GPU",
         describe(*driver, started));
  }
  if (forked_after_start) {
    fail(WAVEMM_UNAVAILABLE,
         "CUDA cannot be used after fork() from a process that used it: start a new program");
  }
  return *driver;
}

bool forked() { return forked_after_start; }

void check(Result result, const char* action) {
  if (result == kSuccess) return;
  fail(result == kOutOfMemory ? WAVEMM_OUT_OF_MEMORY : WAVEMM_DEVICE_ERROR,
       "CUDA failed to {}: {} (error {})", action, describe(api(), result), result);
}

}  // namespace wavemm::cuda
