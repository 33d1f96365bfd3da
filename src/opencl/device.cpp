#include "opencl/device.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

#include "core/create_once.hpp"
#include "cpu/device.hpp"
#include "opencl/remote.hpp"
#include "staging/staging.hpp"

namespace wavemm::opencl {
namespace {

/// A kept context cannot be destroyed, so only the latest few are.
constexpr std::size_t kKeptContexts = 4;

Facts facts_of(Handle id) {
  const auto fact = [&]<class Value>(Value, Count what) {
    return fact_of<Value>(cl().about_device, id, what);
  };
  const bool is_cpu = (fact(Flags{}, kDeviceType) & kCpuDevice) != 0;
  const Count lanes = std::bit_floor(std::clamp<Count>(fact(Count{}, kDeviceFloatLanes), 4, 16));
  return {.is_cpu = is_cpu,
          .has_f64 = fact(Flags{}, kDeviceDoubles) != 0,
          .units = static_cast<int>(fact(Count{}, kDeviceUnits)),
          .vector_bytes = is_cpu ? static_cast<int>(4 * lanes) : 16,
          .most_items = static_cast<std::int64_t>(fact(Size{}, kDeviceGroupSize)),
          .local_bytes = fact(std::int64_t{}, kDeviceLocalMemory)};
}

DeviceInfo info_of(Handle id, int index) {
  auto* const platform = fact_of<Handle>(cl().about_device, id, kDevicePlatform);
  DeviceInfo info;
  info.backend = WAVEMM_BACKEND_OPENCL;
  info.index = index;
  info.name = text_of(cl().about_device, id, kDeviceName);
  info.arch = text_of(cl().about_platform, platform, kPlatformName);
  info.memory_bytes = fact_of<std::uint64_t>(cl().about_device, id, kDeviceMemory);
  info.units = static_cast<int>(fact_of<Count>(cl().about_device, id, kDeviceUnits));
  return info;
}

Handle context_of(Handle queue) { return fact_of<Handle>(cl().about_queue, queue, kQueueContext); }

class OpenclDevice final : public Device {
 public:
  OpenclDevice(Handle id, int index) : id_(id), facts_(facts_of(id)), info_(info_of(id, index)) {}

  [[nodiscard]] const Facts& facts() const { return facts_; }

  [[nodiscard]] std::vector<Plan> plans(const Problem& problem) const override {
    return plans_for(facts_, problem);
  }

  void check(const Problem& problem, const Plan& plan) const override {
    check_plan(facts_, problem, plan);
  }

  /// A caller's workspace is no buffer. Each context keeps its own scratch.
  [[nodiscard]] std::size_t workspace_bytes(const Problem& /*problem*/,
                                            const Plan& /*plan*/) const override {
    return 0;
  }

  void prepare(const Problem& problem, const Plan& plan) override {
    if (!problem.d.buffer) {
      Problem plain = problem;
      plain.fusion = nullptr;  // The host takes those steps.
      return remote().prepare(plain, plan);
    }
    kept(fact_of<Handle>(cl().about_buffer, problem.d.data, kBufferContext))
        ->prepare(problem, plan);
  }

  void run(const Problem& problem, const Plan& plan, const Resources& resources) override {
    if (problem.d.buffer) {
      return kept(context_of(resources.stream))->multiply(problem, plan, resources.stream);
    }
    staging::Staging(cpu::machine(), problem)
        .run(remote(), {staging::memory_limit(info_.memory_bytes)}, &plan);
  }

  void copy(const Problem& copy, void* stream) override { cpu::device().copy(copy, stream); }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

 private:
  Remote& remote() {
    const std::scoped_lock lock(mutex_);  // Threads that raced would each make a context.
    if (!remote_) remote_ = std::make_unique<Remote>(id_, facts_);
    return *remote_;
  }

  std::shared_ptr<Context> kept(Handle context) {
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find(contexts_, context, &Context::handle);
    if (found == contexts_.end()) {
      if (contexts_.size() == kKeptContexts) contexts_.pop_back();
      found = contexts_.insert(contexts_.end(), std::make_shared<Context>(context, id_, facts_));
    }
    std::rotate(contexts_.begin(), found, found + 1);
    return contexts_.front();
  }

  Handle id_;
  Facts facts_;
  DeviceInfo info_;
  std::unique_ptr<Remote> remote_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Context>> contexts_;  ///< The latest used first.
};

class Devices {
 public:
  static Devices& all() {
    static constinit std::atomic<Devices*> instance = nullptr;
    cl();  // Throws in a forked child.
    return create_once(instance, [] { return std::make_unique<Devices>(); });
  }

  [[nodiscard]] int count() const { return static_cast<int>(ids_.size()); }

  [[nodiscard]] Handle id_at(int index) const {
    if (index < 0 || index >= count()) {
      fail(WAVEMM_INVALID_ARGUMENT, "device is {}, but OpenCL's are 0 to {}", index, count() - 1);
    }
    return ids_[index];
  }

  /// A sub-device is not listed, and has the index past the last.
  OpenclDevice& of(Handle id) {
    const auto index = static_cast<int>(std::ranges::find(ids_, id) - ids_.begin());
    const std::scoped_lock lock(mutex_);
    return opened_.try_emplace(id, id, index).first->second;
  }

 private:
  std::vector<Handle> ids_ = device_ids();
  std::mutex mutex_;
  std::map<Handle, OpenclDevice> opened_;
};

void check_buffer(const Operand& x, const Part& size, Handle context, const char* name) {
  if (fact_of<Handle>(cl().about_buffer, x.data, kBufferContext) != context) {
    fail(WAVEMM_INVALID_ARGUMENT, "{}'s buffer is of another context than the queue", name);
  }
  std::int64_t first = x.offset, last = x.offset;
  for (const std::int64_t reach :
       {(size.batches - 1) * x.batch_stride, (size.rows - 1) * x.row_stride,
        (size.cols - 1) * x.col_stride}) {
    (reach < 0 ? first : last) += reach;
  }
  const std::int64_t bytes = bytes_of(x.type);
  const auto held =
      static_cast<std::int64_t>(fact_of<Size>(cl().about_buffer, x.data, kBufferSize));
  if (first < 0 || (last + 1) * bytes > held) {
    fail(WAVEMM_INVALID_ARGUMENT, "{} spans bytes {} to {}, but its buffer has {}", name,
         first * bytes, (last + 1) * bytes, held);
  }
}

}  // namespace

Device& device_for(const Problem& p, void* queue, int index) {
  Devices& devices = Devices::all();
  if (p.d.buffer && queue == nullptr) {
    fail(WAVEMM_INVALID_ARGUMENT, "stream is null, but OpenCL buffers need a cl_command_queue");
  }
  OpenclDevice& device =
      devices.of(queue != nullptr ? fact_of<Handle>(cl().about_queue, queue, kQueueDevice)
                                  : devices.id_at(index));
  check_supported(device.facts(), p);
  if (p.d.buffer) {
    Handle context = context_of(queue);
    for_each_operand(p, [&](const NamedOperand& x) {
      check_buffer(x.operand, {.batches = p.batches, .rows = x.rows, .cols = x.cols}, context,
                   x.name);
    });
  }
  return device;
}

std::vector<DeviceInfo> list_devices() {
  Devices& devices = Devices::all();
  std::vector<DeviceInfo> found(devices.count());
  for (int index = 0; index < devices.count(); ++index) {
    found[index] = info_of(devices.id_at(index), index);
  }
  return found;
}

std::unique_ptr<staging::Remote> make_remote(const DeviceInfo& device) {
  Handle id = Devices::all().id_at(device.index);
  return std::make_unique<Remote>(id, facts_of(id));
}

}  // namespace wavemm::opencl
