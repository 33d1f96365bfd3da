#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "gpu/context.hpp"
#include "gpu/drivers/driver.hpp"
#include "gpu/target.hpp"

namespace wavemm::gpu {

/// What wavemm keeps in one of a driver's contexts: loaded kernels and a pool of scratch memory.
/// That context must be current while these are called.
class DriverContext final : public Context {
 public:
  DriverContext(const Driver& driver, Ordinal ordinal, Target target);

  void load(const KernelSpec& kernel) override { function_of(kernel); }
  void launch(const Launch& launch, const void* arguments, Stream stream) override;
  void await(Stream stream) override {
    driver_.check(driver_.await_stream(stream), "finish a product");
  }
  [[nodiscard]] kernels::TensorMap map_of(const Tensor& tensor) const override;
  void* allocate(std::size_t bytes, Stream stream) override;
  void free(void* memory, Stream stream) noexcept override;

 private:
  struct Slot {
    std::mutex loading;
    std::string code;  ///< HIP does not copy it.
    std::atomic<Function> function;
  };

  Function function_of(const KernelSpec& kernel);
  void fill(Slot& slot, const KernelSpec& kernel) const;
  MemoryPool pool();

  const Driver& driver_;
  Ordinal ordinal_;
  Target target_;
  std::mutex mutex_;
  std::map<KernelSpec, Slot> slots_;
  MemoryPool pool_ = nullptr;
};

}  // namespace wavemm::gpu
