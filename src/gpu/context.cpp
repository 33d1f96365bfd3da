#include "gpu/context.hpp"

#include <utility>

#include "gpu/kernel_code.hpp"

namespace wavemm::gpu {
namespace {

/// Freed scratch that the pool keeps for the next call. The rest goes back at a synchronisation.
constexpr std::uint64_t kPoolKeepsBytes = std::uint64_t{512} << 20;

/// Permits this thread calls that a graph capture, on any thread, would otherwise refuse.
class RelaxedCapture {
 public:
  RelaxedCapture() { driver_.exchange_capture_mode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { driver_.exchange_capture_mode(&mode_); }

 private:
  const cuda::Api& driver_ = cuda::api();
  int mode_ = cuda::kCaptureModeRelaxed;
};

cuda::Function load_function(const KernelSpec& kernel, const std::string& arch) {
  const std::string code = kernel_code(kernel, arch);
  const cuda::Api& driver = cuda::api();
  const RelaxedCapture relaxed;
  cuda::Module module = nullptr;
  cuda::Function function = nullptr;
  cuda::check(driver.load_module(&module, code.data()), "load a kernel");
  cuda::check(driver.module_function(&function, module, kernel.name().c_str()), "find a kernel");
  if (kernel.shared_bytes() > 0) {
    cuda::check(driver.set_function_attribute(function, cuda::kFunctionMaxDynamicSharedBytes,
                                              kernel.shared_bytes()),
                "grant a kernel its shared memory");
  }
  return function;
}

}  // namespace

Context::Context(cuda::Ordinal ordinal, std::string arch, bool overlaps_kernels)
    : ordinal_(ordinal), arch_(std::move(arch)), overlaps_kernels_(overlaps_kernels) {}

cuda::Function Context::load(const KernelSpec& kernel) {
  Slot& slot = [&]() -> Slot& {
    const std::scoped_lock lock(mutex_);
    return slots_[kernel];
  }();
  if (slot.function == nullptr) {
    // A lock for each kernel: threads compile different ones at once, and the same one once.
    const std::scoped_lock lock(slot.loading);
    if (slot.function == nullptr) slot.function = load_function(kernel, arch_);
  }
  return slot.function;
}

void Context::launch(const Launch& launch, const void* arguments, cuda::Stream stream) {
  std::array<cuda::LaunchAttribute, 2> attributes{};
  cuda::LaunchConfig config{.grid = launch.grid,
                            .block = {static_cast<unsigned>(launch.threads), 1, 1},
                            .shared_bytes = static_cast<unsigned>(launch.shared_bytes),
                            .stream = stream,
                            .attributes = attributes.data(),
                            .attribute_count = 0};
  if (const auto [x, y] = launch.cluster; x * y > 1) {
    attributes[config.attribute_count++] = {cuda::kLaunchClusterDimension, {x, y, 1}};
  }
  if (overlaps_kernels_) {
    attributes[config.attribute_count++] = {cuda::kLaunchProgrammaticSerialization, {1}};
  }
  void* parameter = const_cast<void*>(arguments);
  cuda::check(cuda::api().launch(&config, load(launch.kernel), &parameter, nullptr),
              "launch a kernel");
}

void* Context::allocate(std::size_t bytes, cuda::Stream stream) {
  const RelaxedCapture relaxed;
  void* memory = nullptr;
  cuda::check(cuda::api().allocate_async(&memory, bytes, pool(), stream),
              "allocate scratch memory");
  return memory;
}

void Context::free(void* memory, cuda::Stream stream) noexcept {
  const RelaxedCapture relaxed;
  cuda::api().free_async(memory, stream);
}

cuda::MemoryPool Context::pool() {
  const std::scoped_lock lock(mutex_);
  if (pool_ == nullptr) {
    const cuda::PoolProperties properties{.allocation_type = cuda::kAllocationPinned,
                                          .location_type = cuda::kLocationDevice,
                                          .location = ordinal_};
    cuda::check(cuda::api().create_pool(&pool_, &properties), "create a memory pool");
    std::uint64_t keep = kPoolKeepsBytes;
    cuda::check(cuda::api().set_pool_attribute(pool_, cuda::kPoolReleaseThreshold, &keep),
                "set up a memory pool");
  }
  return pool_;
}

}  // namespace wavemm::gpu
