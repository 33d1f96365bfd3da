#include "opencl/api.hpp"

#include <pthread.h>

#include <mutex>

#include "core/create_once.hpp"
#include "core/error.hpp"
#include "core/shared_library.hpp"

namespace wavemm::opencl {
namespace {

constinit std::atomic<bool> forked = false;

std::unique_ptr<Api> load() {
  const SharedLibrary library(std::array<std::string, 1>{"libOpenCL.so.1"},
                              "install an OpenCL driver and the ICD loader");
  auto api = std::make_unique<Api>();
#define WAVEMM_BIND(name, result, parameters, symbol) library.bind(api->name, #symbol);
  WAVEMM_OPENCL_CALLS(WAVEMM_BIND)
#undef WAVEMM_BIND
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  return api;
}

/// These lists fail if they are empty.
template <class List>
std::vector<Handle> listed(const List& list) {
  Count count = 0;
  if (list(0, nullptr, &count) != 0) return {};
  std::vector<Handle> handles(count);
  if (count > 0) check(list(count, handles.data(), nullptr), "list its devices");
  return handles;
}

}  // namespace

const Api& cl() {
  static constinit std::atomic<Api*> instance = nullptr;
  if (forked) {
    fail(WAVEMM_UNAVAILABLE,
         "OpenCL cannot be used after fork() from a process that used it: start a new program");
  }
  return create_once(instance, load);
}

void check(Status status, const char* action) {
  if (status == 0) return;
  const bool full =
      status == kAllocationFailure || status == kOutOfHostMemory || status == kInvalidBufferSize;
  fail(full ? WAVEMM_OUT_OF_MEMORY : WAVEMM_DEVICE_ERROR, "OpenCL failed to {}: {}error {}", action,
       full ? "out of memory, " : "", status);
}

std::string text_of(Query query, Handle subject, Count what) {
  Size bytes = 0;
  check(query(subject, what, 0, nullptr, &bytes), "answer a query");
  std::vector<char> text(bytes + 1);
  check(query(subject, what, bytes, text.data(), nullptr), "answer a query");
  return text.data();
}

std::vector<Handle> device_ids() {
  const Api& api = cl();
  // Some drivers show no device to a thread that asks while another is starting them.
  static constinit std::mutex starting;
  const std::scoped_lock lock(starting);
  std::vector<Handle> all;
  for (Handle platform : listed(api.list_platforms)) {
    const std::vector<Handle> ids = listed([&](Count room, Handle* to, Count* count) {
      return api.list_devices(platform, kAnyDevice, room, to, count);
    });
    all.insert(all.end(), ids.begin(), ids.end());
  }
  if (all.empty()) fail(WAVEMM_UNAVAILABLE, "no OpenCL driver has a device: install one");
  return all;
}

Owned make_context(Handle device) {
  return created("create a context", cl().release_context, cl().create_context, nullptr, 1U,
                 &device, nullptr, nullptr);
}

Owned make_queue(Handle context, Handle device) {
  return created("create a queue", cl().release_queue, cl().create_queue, context, device,
                 Flags{0});
}

Owned make_buffer(Handle context, Size bytes, Flags flags) {
  return created("allocate memory", cl().release_buffer, cl().create_buffer, context, flags, bytes,
                 nullptr);
}

}  // namespace wavemm::opencl
