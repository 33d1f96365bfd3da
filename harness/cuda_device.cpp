#include <algorithm>
#include <array>
#include <string>

#include "core/shared_library.hpp"
#include "gpu/cuda_api.hpp"
#include "harness/backends.hpp"

namespace wavemm::harness {
namespace {

using cuda::check;

constexpr unsigned kStreamNonBlocking = 1;
// The strictest mode: a call that is unsafe during a capture fails it, as it would a user's.
constexpr int kCaptureModeGlobal = 0;

// What the library itself has no use for. X(name, exported symbol, parameters)
#define WAVEMM_HARNESS_FUNCTIONS(X)                                                \
  X(set_context, cuCtxSetCurrent, (cuda::Context))                                 \
  X(allocate, cuMemAlloc_v2, (void**, std::size_t))                                \
  X(free, cuMemFree_v2, (void*))                                                   \
  X(allocate_host, cuMemHostAlloc, (void**, std::size_t, unsigned))                \
  X(free_host, cuMemFreeHost, (void*))                                             \
  X(copy, cuMemcpyAsync, (void*, const void*, std::size_t, cuda::Stream))          \
  X(fill, cuMemsetD8Async, (void*, unsigned char, std::size_t, cuda::Stream))      \
  X(create_stream, cuStreamCreate, (cuda::Stream*, unsigned))                      \
  X(destroy_stream, cuStreamDestroy_v2, (cuda::Stream))                            \
  X(await_stream, cuStreamSynchronize, (cuda::Stream))                             \
  X(create_event, cuEventCreate, (void**, unsigned))                               \
  X(destroy_event, cuEventDestroy_v2, (void*))                                     \
  X(record_event, cuEventRecord, (void*, cuda::Stream))                            \
  X(await_event, cuEventSynchronize, (void*))                                      \
  X(elapsed_ms, cuEventElapsedTime, (float*, void*, void*))                        \
  X(begin_capture, cuStreamBeginCapture_v2, (cuda::Stream, int))                   \
  X(end_capture, cuStreamEndCapture, (cuda::Stream, void**))                       \
  X(destroy_graph, cuGraphDestroy, (void*))                                        \
  X(instantiate, cuGraphInstantiateWithFlags, (void**, void*, unsigned long long)) \
  X(destroy_instance, cuGraphExecDestroy, (void*))                                 \
  X(launch_instance, cuGraphLaunch, (void*, cuda::Stream))

struct Functions {
  Functions() {
    const SharedLibrary library(std::array<std::string, 1>{"libcuda.so.1"},
                                "the NVIDIA driver is too old");
#define WAVEMM_BIND(name, symbol, parameters) library.bind(name, #symbol);
    WAVEMM_HARNESS_FUNCTIONS(WAVEMM_BIND)
#undef WAVEMM_BIND
  }

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration.
#define WAVEMM_DECLARE(name, symbol, parameters) cuda::Result(*name) parameters = nullptr;
  WAVEMM_HARNESS_FUNCTIONS(WAVEMM_DECLARE)
#undef WAVEMM_DECLARE
};

const Functions& cu() {
  static const Functions functions;
  return functions;
}

using Destroy = cuda::Result (*)(void*);
using Handle = std::unique_ptr<void, Destroy>;

/// Owns what `create(&handle, arguments...)` makes.
template <class Create, class... Arguments>
Handle make(const char* action, Destroy destroy, Create create, Arguments... arguments) {
  void* handle = nullptr;
  check(create(&handle, arguments...), action);
  return {handle, destroy};
}

Buffer as_buffer(Handle memory) {
  const Destroy destroy = memory.get_deleter();
  return {static_cast<std::byte*>(memory.release()), destroy};
}

class CudaEvent final : public Event {
 public:
  explicit CudaEvent(cuda::Stream stream) {
    check(cu().record_event(event_.get(), stream), "record an event");
  }

  [[nodiscard]] double seconds_since(const Event& earlier) const override {
    check(cu().await_event(event_.get()), "finish the queued work");
    float milliseconds = 0;
    void* start = dynamic_cast<const CudaEvent&>(earlier).event_.get();
    check(cu().elapsed_ms(&milliseconds, start, event_.get()), "time two events");
    return milliseconds * 1e-3;
  }

 private:
  Handle event_ = make("create an event", cu().destroy_event, cu().create_event, 0U);
};

class CudaStream final : public Stream {
 public:
  [[nodiscard]] void* handle() const override { return stream_.get(); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) check(cu().copy(to, from, bytes, handle()), "copy memory");
  }

  void fill(void* to, std::uint8_t value, std::size_t bytes) override {
    if (bytes != 0) check(cu().fill(to, value, bytes, handle()), "fill memory");
  }

  void synchronize() override { check(cu().await_stream(handle()), "finish the queued work"); }

  [[nodiscard]] std::unique_ptr<Event> record() override {
    return std::make_unique<CudaEvent>(handle());
  }

  [[nodiscard]] Graph capture(std::function<void()> queue_work) override {
    check(cu().begin_capture(handle(), kCaptureModeGlobal), "begin a capture");
    void* recorded = nullptr;
    try {
      queue_work();
    } catch (...) {
      if (cu().end_capture(handle(), &recorded) == cuda::kSuccess) cu().destroy_graph(recorded);
      throw;
    }
    check(cu().end_capture(handle(), &recorded), "end a capture");
    const Handle graph(recorded, cu().destroy_graph);
    const std::shared_ptr<void> instance =
        make("instantiate a graph", cu().destroy_instance, cu().instantiate, graph.get(), 0ULL);
    return [instance](Stream& stream) {
      check(cu().launch_instance(instance.get(), stream.handle()), "replay a graph");
    };
  }

 private:
  Handle stream_ =
      make("create a stream", cu().destroy_stream, cu().create_stream, kStreamNonBlocking);
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const DeviceInfo& info) : Device(info) {
    check(cuda::api().retain_primary_context(&context_, info.index), "create a context");
    make_current();
  }

  void make_current() const override { check(cu().set_context(context_), "select a context"); }

  [[nodiscard]] Buffer allocate(std::size_t bytes) const override {
    return as_buffer(make("allocate GPU memory", cu().free, cu().allocate, at_least_one(bytes)));
  }

  [[nodiscard]] Buffer allocate_host(std::size_t bytes) const override {
    return as_buffer(make("allocate pinned memory", cu().free_host, cu().allocate_host,
                          at_least_one(bytes), 0U));
  }

  [[nodiscard]] std::unique_ptr<Stream> make_stream() const override {
    return std::make_unique<CudaStream>();
  }

 private:
  static std::size_t at_least_one(std::size_t bytes) { return std::max<std::size_t>(bytes, 1); }

  cuda::Context context_ = nullptr;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(const DeviceInfo& info) {
  return std::make_unique<CudaDevice>(info);
}

}  // namespace wavemm::harness
