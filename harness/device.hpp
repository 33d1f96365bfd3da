// Memory, streams, events and graphs, the same on every back end. Failures throw wavemm::Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <wavemm/wavemm.hpp>

namespace wavemm::harness {

/// Uninitialised memory, aligned to at least kBufferAlignment.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;
inline constexpr std::size_t kBufferAlignment = 256;

/// A moment in a stream's work.
class Event {
 public:
  virtual ~Event() = default;
  /// Waits until the stream has reached this event.
  [[nodiscard]] virtual double seconds_since(const Event& earlier) const = 0;
};

class Stream;

/// Queues recorded work on a stream, any number of times.
using Graph = std::function<void(Stream&)>;

/// An ordered queue of work. On the CPU, work is done as it is queued.
class Stream {
 public:
  virtual ~Stream() = default;

  /// For wavemm_options::stream.
  [[nodiscard]] virtual void* handle() const = 0;

  /// Queues a copy within the device.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill(void* to, std::uint8_t value, std::size_t bytes) = 0;
  virtual void synchronize() = 0;

  /// Host to device, after the queued work. Waits for the copy.
  void upload(void* to, const void* host, std::size_t bytes) {
    copy(to, host, bytes);
    synchronize();
  }

  /// Device to host, after the queued work. Waits for the copy.
  void download(void* host, const void* from, std::size_t bytes) { upload(host, from, bytes); }

  [[nodiscard]] virtual std::unique_ptr<Event> record() = 0;

  /// Records what `queue_work` queues on this stream, and runs none of it. The CPU calls
  /// `queue_work` at each replay, so what it refers to must live as long as the graph.
  [[nodiscard]] virtual Graph capture(std::function<void()> queue_work) = 0;
};

class Device {
 public:
  explicit Device(DeviceInfo info) : info_(std::move(info)) {}
  virtual ~Device() = default;

  [[nodiscard]] const DeviceInfo& info() const { return info_; }

  /// Any thread but the one that opened the device calls this before it uses the device.
  virtual void make_current() const = 0;

  [[nodiscard]] virtual Buffer allocate(std::size_t bytes) const = 0;

  /// Host memory that uploads and downloads at full speed. Slow to get on a GPU, so reuse it.
  [[nodiscard]] virtual Buffer allocate_host(std::size_t bytes) const = 0;

  /// A stream that waits for no other, not even the default one.
  [[nodiscard]] virtual std::unique_ptr<Stream> make_stream() const = 0;

 private:
  DeviceInfo info_;
};

/// Opens one of wavemm::devices(), and makes it current on this thread.
std::unique_ptr<Device> open_device(const DeviceInfo& info);

}  // namespace wavemm::harness
