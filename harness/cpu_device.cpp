#include <chrono>
#include <cstring>
#include <new>

#include "core/error.hpp"
#include "harness/backends.hpp"

namespace wavemm::harness {
namespace {

class CpuEvent final : public Event {
 public:
  [[nodiscard]] double seconds_since(const Event& earlier) const override {
    return std::chrono::duration<double>(time_ - dynamic_cast<const CpuEvent&>(earlier).time_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

class CpuStream final : public Stream {
 public:
  [[nodiscard]] void* handle() const override { return nullptr; }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) std::memcpy(to, from, bytes);
  }

  void fill(void* to, std::uint8_t value, std::size_t bytes) override {
    if (bytes != 0) std::memset(to, value, bytes);
  }

  void synchronize() override {}

  [[nodiscard]] std::unique_ptr<Event> record() override { return std::make_unique<CpuEvent>(); }

  [[nodiscard]] Graph capture(std::function<void()> queue_work) override {
    return [work = std::move(queue_work)](Stream&) { work(); };
  }
};

class CpuDevice final : public Device {
 public:
  using Device::Device;

  void make_current() const override {}

  [[nodiscard]] Buffer allocate(std::size_t bytes) const override {
    static constexpr std::align_val_t kAlignment{kBufferAlignment};
    void* memory = operator new(bytes, kAlignment, std::nothrow);
    if (memory == nullptr) fail(WAVEMM_OUT_OF_MEMORY, "no room for {} bytes in host memory", bytes);
    return {static_cast<std::byte*>(memory),
            [](std::byte* owned) { operator delete(owned, kAlignment); }};
  }

  [[nodiscard]] Buffer allocate_host(std::size_t bytes) const override { return allocate(bytes); }

  [[nodiscard]] std::unique_ptr<Stream> make_stream() const override {
    return std::make_unique<CpuStream>();
  }
};

}  // namespace

std::unique_ptr<Device> open_cpu_device(const DeviceInfo& info) {
  return std::make_unique<CpuDevice>(info);
}

}  // namespace wavemm::harness
