#include "gpu/drivers/driver_context.hpp"

#include <utility>

#include "gpu/drivers/cuda.hpp"
#include "gpu/kernel_code.hpp"
#include "gpu/panels.hpp"

namespace wavemm::gpu {
namespace {

/// Freed scratch that the pool keeps for the next call. The rest goes back at a synchronisation.
constexpr std::uint64_t kPoolKeepsBytes = kMaxScratchBytes;

}  // namespace

DriverContext::DriverContext(const Driver& driver, Ordinal ordinal, Target target)
    : driver_(driver), ordinal_(ordinal), target_(std::move(target)) {}

void DriverContext::launch(const Launch& launch, const void* arguments, Stream stream) {
  void* parameter = const_cast<void*>(arguments);
  const bool overlaps = target_.is_nvidia() && target_.number >= 90;
  driver_.launch(function_of(launch.kernel), launch, overlaps, &parameter, stream);
}

kernels::TensorMap DriverContext::map_of(const Tensor& tensor) const {
  const unsigned bytes = bytes_of(tensor.type);
  // The copy engine rounds to tf32, where the matrix unit would cut.
  const int element = tensor.type == Type::tf32 ? cuda::kTensorTf32
                      : bytes == 1              ? cuda::kTensorUint8
                      : bytes == 2              ? cuda::kTensorUint16
                                                : cuda::kTensorUint32;
  const std::array box{kernels::HopperShape::kRowBytes / bytes, tensor.box_rows, 1U};
  const std::array element_strides{1U, 1U, 1U};
  kernels::TensorMap map;
  cuda::check(
      cuda::api().encode_tensor_map(
          &map, element, tensor.sizes.size(), tensor.data, tensor.sizes.data(),
          tensor.strides.data(), box.data(), element_strides.data(), 0, cuda::kTensorSwizzle128,
          tensor.fetches_ahead ? cuda::kTensorPromote256 : cuda::kTensorPromote128, 0),
      "describe an operand to the copy engine");
  return map;
}

void* DriverContext::allocate(std::size_t bytes, Stream stream) {
  const RelaxedCapture relaxed(driver_);
  void* memory = nullptr;
  driver_.check(driver_.allocate_async(&memory, bytes, pool(), stream), "allocate scratch memory");
  return memory;
}

void DriverContext::free(void* memory, Stream stream) noexcept {
  const RelaxedCapture relaxed(driver_);
  driver_.free_async(memory, stream);
}

Function DriverContext::function_of(const KernelSpec& kernel) {
  Slot& slot = [&]() -> Slot& {
    const std::scoped_lock lock(mutex_);
    return slots_[kernel];
  }();
  if (slot.function == nullptr) {
    // A lock for each kernel: threads compile different ones at once, and the same one once.
    const std::scoped_lock lock(slot.loading);
    if (slot.function == nullptr) fill(slot, kernel);
  }
  return slot.function;
}

void DriverContext::fill(Slot& slot, const KernelSpec& kernel) const {
  slot.code = runnable_code(kernel, target_);
  const RelaxedCapture relaxed(driver_);
  Module module = nullptr;
  Function function = nullptr;
  driver_.check(driver_.load_module(&module, slot.code.data()), "load a kernel");
  driver_.check(driver_.module_function(&function, module, kernel.name().c_str()), "find a kernel");
  if (kernel.shared_bytes() > 0) driver_.grant_shared_memory(function, kernel.shared_bytes());
  slot.function = function;
}

MemoryPool DriverContext::pool() {
  const std::scoped_lock lock(mutex_);
  if (pool_ == nullptr) {
    const PoolProperties properties{.allocation_type = kAllocationPinned,
                                    .location_type = kLocationDevice,
                                    .location = ordinal_};
    driver_.check(driver_.create_pool(&pool_, &properties), "create a memory pool");
    std::uint64_t keep = kPoolKeepsBytes;
    driver_.check(driver_.set_pool_attribute(pool_, kPoolReleaseThreshold, &keep),
                  "set up a memory pool");
  }
  return pool_;
}

}  // namespace wavemm::gpu
