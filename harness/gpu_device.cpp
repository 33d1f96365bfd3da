#include <algorithm>

#include "gpu/drivers/cuda.hpp"
#include "gpu/drivers/hip.hpp"
#include "harness/backends.hpp"
#include "harness/gpu_calls.hpp"

namespace wavemm::harness {
namespace {

using Destroy = gpu::Result (*)(void*);
using Handle = std::unique_ptr<void, Destroy>;

/// Owns what `create(&handle, arguments...)` makes.
template <class Create, class... Arguments>
Handle make(const GpuCalls& calls, const char* action, Destroy destroy, Create create,
            Arguments... arguments) {
  void* handle = nullptr;
  calls.check(create(&handle, arguments...), action);
  return {handle, destroy};
}

Buffer as_buffer(Handle memory) {
  const Destroy destroy = memory.get_deleter();
  return {static_cast<std::byte*>(memory.release()), destroy};
}

class GpuEvent final : public Event {
 public:
  GpuEvent(const GpuCalls& calls, gpu::Stream stream) : calls_(calls) {
    calls_.check(calls_.record_event(event_.get(), stream), "record an event");
  }

  [[nodiscard]] double seconds_since(const Event& earlier) const override {
    calls_.check(calls_.await_event(event_.get()), "finish the queued work");
    float milliseconds = 0;
    void* start = dynamic_cast<const GpuEvent&>(earlier).event_.get();
    calls_.check(calls_.elapsed_ms(&milliseconds, start, event_.get()), "time two events");
    return milliseconds * 1e-3;
  }

 private:
  const GpuCalls& calls_;
  Handle event_ = make(calls_, "create an event", calls_.destroy_event, calls_.create_event, 0U);
};

class GpuStream final : public Stream {
 public:
  explicit GpuStream(const GpuCalls& calls) : calls_(calls) {}

  [[nodiscard]] void* handle() const override { return stream_.get(); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) calls_.check(calls_.copy(to, from, bytes, handle()), "copy memory");
  }

  void fill(void* to, std::uint8_t value, std::size_t bytes) override {
    if (bytes != 0) calls_.check(calls_.driver.fill(to, value, bytes, handle()), "fill memory");
  }

  void synchronize() override {
    calls_.check(calls_.driver.await_stream(handle()), "finish the queued work");
  }

  [[nodiscard]] std::unique_ptr<Event> record() override {
    return std::make_unique<GpuEvent>(calls_, handle());
  }

  [[nodiscard]] Graph capture(std::function<void()> queue_work) override {
    calls_.check(calls_.begin_capture(handle(), kCaptureModeGlobal), "begin a capture");
    void* recorded = nullptr;
    try {
      queue_work();
    } catch (...) {
      if (calls_.end_capture(handle(), &recorded) == gpu::kSuccess) calls_.destroy_graph(recorded);
      throw;
    }
    calls_.check(calls_.end_capture(handle(), &recorded), "end a capture");
    const Handle graph(recorded, calls_.destroy_graph);
    const std::shared_ptr<void> instance =
        make(calls_, "instantiate a graph", calls_.destroy_instance, calls_.instantiate,
             graph.get(), 0ULL);
    return [instance, &calls = calls_](Stream& stream) {
      calls.check(calls.launch_instance(instance.get(), stream.handle()), "replay a graph");
    };
  }

 private:
  const GpuCalls& calls_;
  Handle stream_ = make(calls_, "create a stream", calls_.driver.destroy_stream,
                        calls_.driver.create_stream, gpu::kStreamNonBlocking);
};

class GpuDevice final : public Device {
 public:
  explicit GpuDevice(const DeviceInfo& info) : Device(info), calls_(gpu_calls(info.backend)) {
    make_current();
  }

  void make_current() const override { calls_.driver.enter(info().index); }

  [[nodiscard]] Buffer allocate(std::size_t bytes) const override {
    return as_buffer(make(calls_, "allocate GPU memory", calls_.driver.free, calls_.driver.allocate,
                          at_least_one(bytes)));
  }

  [[nodiscard]] Buffer allocate_host(std::size_t bytes) const override {
    return as_buffer(make(calls_, "allocate pinned memory", calls_.free_host,
                          calls_.driver.allocate_host, at_least_one(bytes), 0U));
  }

  [[nodiscard]] std::unique_ptr<Stream> make_stream() const override {
    return std::make_unique<GpuStream>(calls_);
  }

 private:
  static std::size_t at_least_one(std::size_t bytes) { return std::max<std::size_t>(bytes, 1); }

  const GpuCalls& calls_;
};

}  // namespace

const GpuCalls& gpu_calls(wavemm_backend backend) {
  if (backend == WAVEMM_BACKEND_CUDA) {
    static const GpuCalls of_cuda(cuda::driver());
    return of_cuda;
  }
  static const GpuCalls of_hip(hip::driver());
  return of_hip;
}

std::unique_ptr<Device> open_gpu_device(const DeviceInfo& info) {
  return std::make_unique<GpuDevice>(info);
}

}  // namespace wavemm::harness
