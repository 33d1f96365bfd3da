#include "bench/drivers/opencl_device.hpp"

#include <sys/mman.h>

#include <map>

#include "bench/drivers/opencl.hpp"
#include "bench/drivers/peer.hpp"
#include "harness/backends.hpp"

namespace wavemm::bench {
namespace {

struct Opencl {
  SharedLibrary library{std::array<std::string, 1>{"libOpenCL.so.1"}, "install an OpenCL driver"};
  WAVEMM_IMPORT(list_platforms, clGetPlatformIDs);
  WAVEMM_IMPORT(list_devices, clGetDeviceIDs);
  WAVEMM_IMPORT(describe, clGetDeviceInfo);
  WAVEMM_IMPORT(create_context, clCreateContext);
  WAVEMM_IMPORT(release_context, clReleaseContext);
  WAVEMM_IMPORT(create_queue, clCreateCommandQueue);
  WAVEMM_IMPORT(release_queue, clReleaseCommandQueue);
  WAVEMM_IMPORT(create_buffer, clCreateBuffer);
  WAVEMM_IMPORT(release_buffer, clReleaseMemObject);
  WAVEMM_IMPORT(read, clEnqueueReadBuffer);
  WAVEMM_IMPORT(write, clEnqueueWriteBuffer);
  WAVEMM_IMPORT(copy, clEnqueueCopyBuffer);
  WAVEMM_IMPORT(fill, clEnqueueFillBuffer);
  WAVEMM_IMPORT(finish, clFinish);
};

const Opencl& cl() {
  static const Opencl functions;
  return functions;
}

void check(cl_int status, const char* action) {
  if (status != CL_SUCCESS)
    fail(WAVEMM_DEVICE_ERROR, "OpenCL failed to {}: error {}", action, status);
}

/// Owns what `create(arguments..., &status)` makes.
template <class Handle, class Create, class... Arguments>
Owned<Handle> created(const char* action, cl_int (*release)(Handle), Create create,
                      Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto handle = create(arguments..., &status);
  check(status, action);
  return {handle, release};
}

std::vector<cl_device_id> device_ids() {
  constexpr cl_uint kMost = 64;
  std::array<cl_platform_id, kMost> platforms{};
  cl_uint count = 0;
  cl().list_platforms(kMost, platforms.data(), &count);  // It fails if there is none.
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : std::span(platforms).first(std::min(count, kMost))) {
    std::array<cl_device_id, kMost> ids{};
    cl_uint found = 0;
    cl().list_devices(platform, CL_DEVICE_TYPE_ALL, kMost, ids.data(), &found);
    all.insert(all.end(), ids.begin(), ids.begin() + std::min(found, kMost));
  }
  if (all.empty()) fail(WAVEMM_UNAVAILABLE, "no OpenCL driver has a device");
  return all;
}

template <class Value>
Value fact_of(cl_device_id id, cl_device_info what) {
  Value value{};
  check(cl().describe(id, what, sizeof(value), &value, nullptr), "describe a device");
  return value;
}

/// Times by the host's clock, waiting for the queue at each event, and replays by calling again.
class OpenclStream final : public harness::Stream {
 public:
  OpenclStream(const OpenclDevice& device, cl_context context, std::unique_ptr<Stream> of_host)
      : device_(&device),
        queue_(created("create a queue", cl().release_queue, cl().create_queue, context,
                       device.id(), 0U)),
        of_host_(std::move(of_host)) {}

  [[nodiscard]] void* handle() const override { return queue_.get(); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    auto [target, to_offset] = device_->place_of(to);
    auto [source, from_offset] = device_->place_of(from);
    cl_command_queue queue = queue_.get();
    check(
        source == nullptr
            ? cl().write(queue, target, CL_TRUE, to_offset, bytes, from, 0, nullptr, nullptr)
        : target == nullptr
            ? cl().read(queue, source, CL_TRUE, from_offset, bytes, to, 0, nullptr, nullptr)
            : cl().copy(queue, source, target, from_offset, to_offset, bytes, 0, nullptr, nullptr),
        "copy memory");
  }

  void fill(void* to, std::uint8_t value, std::size_t bytes) override {
    auto [buffer, offset] = device_->place_of(to);
    check(cl().fill(queue_.get(), buffer, &value, 1, offset, bytes, 0, nullptr, nullptr),
          "fill memory");
  }

  void synchronize() override { check(cl().finish(queue_.get()), "finish the queued work"); }

  [[nodiscard]] std::unique_ptr<harness::Event> record() override {
    synchronize();
    return of_host_->record();
  }

  [[nodiscard]] harness::Graph capture(std::function<void()> queue_work) override {
    return of_host_->capture(std::move(queue_work));
  }

 private:
  const OpenclDevice* device_;
  Owned<cl_command_queue> queue_;
  std::unique_ptr<Stream> of_host_;
};

class Card final : public OpenclDevice {
 public:
  explicit Card(const DeviceInfo& info) : OpenclDevice(info) {}

  void make_current() const override {}
  [[nodiscard]] cl_device_id id() const override { return id_; }

  [[nodiscard]] harness::Buffer allocate(std::size_t bytes) const override {
    auto buffer = created("allocate memory", cl().release_buffer, cl().create_buffer,
                          context_.get(), CL_MEM_READ_WRITE, bytes, nullptr);
    void* range = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range == MAP_FAILED) fail(WAVEMM_OUT_OF_MEMORY, "no room for {} bytes of addresses", bytes);
    auto* first = static_cast<std::byte*>(range);
    by_end_[first + bytes] = {first, std::move(buffer)};
    return {first, [this, bytes](std::byte* owned) {
              by_end_.erase(owned + bytes);
              munmap(owned, bytes);
            }};
  }

  [[nodiscard]] Place place_of(const void* address) const override {
    const auto* byte = static_cast<const std::byte*>(address);
    const auto found = by_end_.upper_bound(byte);
    if (found == by_end_.end() || byte < found->second.first) return {};
    return {found->second.second.get(), static_cast<std::size_t>(byte - found->second.first)};
  }

  [[nodiscard]] harness::Buffer allocate_host(std::size_t bytes) const override {
    return host_->allocate(bytes);
  }

  [[nodiscard]] std::unique_ptr<harness::Stream> make_stream() const override {
    return std::make_unique<OpenclStream>(*this, context_.get(), host_->make_stream());
  }

 private:
  std::unique_ptr<Device> host_ = harness::open_cpu_device(info());
  cl_device_id id_ = device_ids().at(info().index);
  Owned<cl_context> context_ = created("create a context", cl().release_context,
                                       cl().create_context, nullptr, 1U, &id_, nullptr, nullptr);
  mutable std::map<const std::byte*, std::pair<const std::byte*, Owned<cl_mem>>> by_end_;
};

}  // namespace

std::vector<DeviceInfo> opencl_devices() {
  using Text = std::array<char, 1024>;
  std::vector<DeviceInfo> found;
  for (cl_device_id id : device_ids()) {
    wavemm_device_info info{.size = sizeof(info),
                            .backend = WAVEMM_BACKEND_OPENCL,
                            .index = static_cast<int>(found.size())};
    const auto name = fact_of<Text>(id, CL_DEVICE_NAME),
               version = fact_of<Text>(id, CL_DEVICE_VERSION);
    info.name = name.data();
    info.arch = version.data();
    // All operands share one buffer.
    info.memory_bytes = fact_of<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info.units = static_cast<int>(fact_of<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS));
    detail::append<DeviceInfo>(&info, &found);
  }
  return found;
}

std::unique_ptr<harness::Device> open_opencl_device(const DeviceInfo& info) {
  return std::make_unique<Card>(info);
}

}  // namespace wavemm::bench
