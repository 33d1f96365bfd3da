#include "gpu/drivers/self_check.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "core/formatted.hpp"
#include "gpu/disk_cache.hpp"
#include "gpu/kernel_code.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {
namespace {

using kernels::u32;

/// On a stream of its own, so that it runs now even if the caller's is being captured.
std::vector<u32> verdicts_of(const Driver& driver, Context& context, const KernelSpec& kernel,
                             int lanes) {
  const RelaxedCapture relaxed(driver);
  Stream stream = nullptr;
  driver.check(driver.create_stream(&stream, kStreamNonBlocking), "create a stream");
  const std::unique_ptr<void, decltype(driver.destroy_stream)> owner(stream, driver.destroy_stream);

  std::vector<u32> verdicts(lanes);
  const std::size_t bytes = lanes * sizeof(u32);
  {
    const Scratch memory(context, bytes, stream);
    driver.check(driver.fill(memory.data(), 0, bytes, stream), "fill memory");
    const kernels::SelfCheckArguments arguments{static_cast<u32*>(memory.data())};
    context.launch({.kernel = kernel, .threads = lanes}, &arguments, stream);
    driver.check(driver.download(verdicts.data(), memory.data(), bytes, stream), "copy memory");
  }
  driver.check(driver.await_stream(stream), "run the self-check");
  return verdicts;
}

std::string run_check(const Driver& driver, Context& context, const KernelSpec& kernel, int lanes) {
  try {
    context.load(kernel);
  } catch (const CompileError& error) {
    return error.what();
  }
  const auto right = std::ranges::count(verdicts_of(driver, context, kernel, lanes), 1U);
  return right == lanes ? "" : formatted("{} of {} lanes were wrong", lanes - right, lanes);
}

}  // namespace

std::string find_fault(const Driver& driver, Context& context, const Target& target,
                       const KernelSpec& kernel) {
  int version = 0;
  driver.check(driver.driver_version(&version), "give its version");
  const std::string key = formatted("outcome under driver {} of {}", version,
                                    cache_key(compiler_for(target), kernel, target));
  const DiskCache cache(DiskCache::default_folder());
  if (std::optional<std::string> remembered = cache.load(key)) return *std::move(remembered);
  std::string fault = run_check(driver, context, kernel, target.wave_size);
  cache.store(key, fault);
  return fault;
}

}  // namespace wavemm::gpu
