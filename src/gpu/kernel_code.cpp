#include "gpu/kernel_code.hpp"

#include <fmt/format.h>

#include <chrono>

#include "core/log.hpp"
#include "gpu/disk_cache.hpp"
#include "gpu/nvrtc.hpp"

namespace wavemm::gpu {

std::string kernel_code(const KernelSpec& spec, const std::string& arch) {
  const Nvrtc& compiler = Nvrtc::get();
  const DiskCache cache(DiskCache::default_folder());
  const std::string source = spec.source();
  const std::string key = compiler.identity(arch) + "\n" + source;
  if (std::optional<std::string> cached = cache.load(key)) return *std::move(cached);

  const auto start = std::chrono::steady_clock::now();
  std::string code = compiler.compile(source, arch).code;
  if (logging()) {
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    log_line(fmt::format("compiled {} for {} in {:.2f} s", spec.name(), arch, took.count()));
  }
  cache.store(key, code);
  return code;
}

}  // namespace wavemm::gpu
