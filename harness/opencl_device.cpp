#include "harness/opencl_device.hpp"

#include <sys/mman.h>

#include <atomic>
#include <map>
#include <mutex>

#include "core/error.hpp"
#include "harness/backends.hpp"
#include "opencl/api.hpp"

namespace wavemm::harness {
namespace {

using opencl::cl, opencl::Handle, opencl::Owned;

struct Range {
  const std::byte* first;
  Owned buffer;
};

// Processes that use no OpenCL take no lock, so they can fork at any moment.
constinit std::atomic<bool> any_range = false;
constinit std::mutex mutex;
std::map<const std::byte*, Range> by_last;

/// Times by the host's clock, waiting for the queue at each event, and replays by calling again.
class OpenclStream final : public Stream {
 public:
  OpenclStream(Owned queue, std::unique_ptr<Stream> of_host)
      : queue_(std::move(queue)), of_host_(std::move(of_host)) {}

  [[nodiscard]] void* handle() const override { return queue_.get(); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    const auto [target, to_offset] = opencl_place_of(to);
    const auto [source, from_offset] = opencl_place_of(from);
    opencl::check(source == nullptr
                      ? cl().write(handle(), target, 1, to_offset, bytes, from, 0, nullptr, nullptr)
                  : target == nullptr
                      ? cl().read(handle(), source, 1, from_offset, bytes, to, 0, nullptr, nullptr)
                      : cl().copy(handle(), source, target, from_offset, to_offset, bytes, 0,
                                  nullptr, nullptr),
                  "copy memory");
  }

  void fill(void* to, std::uint8_t value, std::size_t bytes) override {
    if (bytes == 0) return;
    const auto [buffer, offset] = opencl_place_of(to);
    opencl::check(cl().fill(handle(), buffer, &value, 1, offset, bytes, 0, nullptr, nullptr),
                  "fill memory");
  }

  void synchronize() override { opencl::check(cl().finish(handle()), "finish the queued work"); }

  [[nodiscard]] std::unique_ptr<Event> record() override {
    synchronize();
    return of_host_->record();
  }

  [[nodiscard]] Graph capture(std::function<void()> queue_work) override {
    return [this, work = std::move(queue_work)](Stream& target) {
      if (&target != this) target.synchronize();
      work();
      if (&target != this) synchronize();
    };
  }

 private:
  Owned queue_;
  std::unique_ptr<Stream> of_host_;
};

/// All operands of a bench's case share one buffer.
DeviceInfo with_largest_buffer(DeviceInfo info) {
  info.memory_bytes = opencl::fact_of<std::uint64_t>(
      cl().about_device, opencl::device_ids().at(info.index), opencl::kDeviceLargestBuffer);
  return info;
}

class OpenclDevice final : public Device {
 public:
  explicit OpenclDevice(const DeviceInfo& info) : Device(with_largest_buffer(info)) {}

  void make_current() const override {}

  [[nodiscard]] Buffer allocate(std::size_t bytes) const override {
    Owned buffer = opencl::make_buffer(context_.get(), std::max<std::size_t>(bytes, 1));
    // One more, since an empty operand may start at the end.
    void* range = mmap(nullptr, bytes + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range == MAP_FAILED) fail(WAVEMM_OUT_OF_MEMORY, "no room for {} bytes of addresses", bytes);
    auto* first = static_cast<std::byte*>(range);
    any_range = true;
    const std::scoped_lock lock(mutex);
    by_last[first + bytes] = {first, std::move(buffer)};
    return {first, [bytes](std::byte* owned) {
              const std::scoped_lock freeing(mutex);
              by_last.erase(owned + bytes);
              munmap(owned, bytes + 1);
            }};
  }

  [[nodiscard]] Buffer allocate_host(std::size_t bytes) const override {
    return host_->allocate(bytes);
  }

  [[nodiscard]] std::unique_ptr<Stream> make_stream() const override {
    return std::make_unique<OpenclStream>(opencl::make_queue(context_.get(), id_),
                                          host_->make_stream());
  }

 private:
  std::unique_ptr<Device> host_ = open_cpu_device(info());
  Handle id_ = opencl::device_ids().at(info().index);
  Owned context_ = opencl::make_context(id_);
};

}  // namespace

wavemm_opencl_buffer opencl_place_of(const void* address) {
  if (!any_range) return {};
  const auto* byte = static_cast<const std::byte*>(address);
  const std::scoped_lock lock(mutex);
  const auto found = by_last.lower_bound(byte);
  if (found == by_last.end() || byte < found->second.first) return {};
  return {found->second.buffer.get(), static_cast<std::size_t>(byte - found->second.first)};
}

WithBuffers::WithBuffers(const wavemm_problem& problem) : problem_(problem) {
  wavemm_opencl_buffer* place = places_.data();
  for (wavemm_matrix* matrix :
       {&problem_.a, &problem_.b, &problem_.c, &problem_.d, &problem_.epilogue.bias}) {
    *place = opencl_place_of(matrix->data);
    if (place->buffer == nullptr) continue;
    matrix->data = place++;
    matrix->flags |= WAVEMM_OPENCL_BUFFER;
  }
}

std::unique_ptr<Device> open_opencl_device(const DeviceInfo& info) {
  return std::make_unique<OpenclDevice>(info);
}

}  // namespace wavemm::harness
