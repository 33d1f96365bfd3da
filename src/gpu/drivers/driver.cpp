#include "gpu/drivers/driver.hpp"

#include <pthread.h>

#include "core/error.hpp"
#include "core/system.hpp"

namespace wavemm::gpu {
namespace {

/// Greater in a forked child than in its parent.
constinit std::atomic<int> generation = 1;

}  // namespace

Driver::Driver(const SharedLibrary& library, const Vendor& vendor)
    : library_(library), vendor_(vendor) {
  const wavemm_backend backend = vendor.backend;
  WAVEMM_DRIVER_CALLS(WAVEMM_BIND_EITHER_CALL)
  pthread_atfork(nullptr, nullptr, [] { ++generation; });
}

void Driver::start() {
  if (!forked()) {
    std::call_once(starting_, [this] {
      note_running();
      started_ = init(0);
    });
  }
  if (started_ != kSuccess) {
    fail(WAVEMM_UNAVAILABLE, "{} did not start: {}. {}", vendor_.name, explain(started_),
         vendor_.remedy);
  }
  if (forked()) {
    fail(WAVEMM_UNAVAILABLE,
         "{} cannot be used after fork() from a process that used it: start a new program",
         vendor_.name);
  }
}

Memory Driver::locate(const void* pointer) const {
  // In a forked child the driver answers nothing, but the kernel still knows what would crash.
  if (forked()) return {os::can_read(pointer) ? Memory::Kind::host : Memory::Kind::device};
  return ask_about(pointer);
}

void Driver::note_running() {
  if (running_since_ == 0) running_since_ = generation.load();
}

bool Driver::forked() const { return running_since_ != 0 && running_since_ != generation; }

void Driver::fail_to(const char* action, Result result) const {
  fail(result == kOutOfMemory ? WAVEMM_OUT_OF_MEMORY : WAVEMM_DEVICE_ERROR,
       "{} failed to {}: {} (error {})", vendor_.name, action, explain(result), result);
}

}  // namespace wavemm::gpu
