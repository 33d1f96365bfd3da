#include "gpu/kernel_code.hpp"

#include <chrono>
#include <sstream>
#include <vector>

#include "core/formatted.hpp"
#include "core/log.hpp"
#include "gpu/disk_cache.hpp"
#include "gpu/embedded.hpp"

namespace wavemm::gpu {

std::vector<std::string> loosened(const std::string& processor) {
  std::istringstream parts(processor);
  std::vector<std::string> names(1);
  std::getline(parts, names[0], ':');
  for (std::string feature; std::getline(parts, feature, ':');) {
    std::vector<std::string> with_feature = names;
    for (std::string& name : with_feature) name.append(":").append(feature);
    names.insert(names.begin(), with_feature.begin(), with_feature.end());
  }
  return names;
}

std::string cache_key(const Compiler& compiler, const KernelSpec& kernel, const Target& target) {
  return formatted("{} {}\n{}", compiler.identity(target), embedded_digest(), kernel.source());
}

std::string kernel_code(const Compiler& compiler, const KernelSpec& kernel, const Target& target) {
  const DiskCache cache(DiskCache::default_folder());
  const std::string key = cache_key(compiler, kernel, target);
  if (std::optional<std::string> cached = cache.load(key)) return *std::move(cached);

  const auto start = std::chrono::steady_clock::now();
  std::string code = compiler.compile(kernel.source(), target).code;
  if (logging()) {
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    log_line(
        formatted("compiled {} for {} in {:.2f} s", kernel.name(), target.name(), took.count()));
  }
  cache.store(key, code);
  return code;
}

std::string runnable_code(const KernelSpec& kernel, const Target& target) {
  const Compiler& compiler = compiler_for(target);
  const DiskCache cache(DiskCache::default_folder());
  Target looser = target;
  for (const std::string& processor : loosened(target.processor)) {
    looser.processor = processor;
    if (auto cached = cache.load(cache_key(compiler, kernel, looser))) return *std::move(cached);
  }
  return kernel_code(compiler, kernel, target);
}

}  // namespace wavemm::gpu
