#pragma once

#include <string>
#include <vector>

#include "gpu/compilers/compiler.hpp"
#include "gpu/kernel_spec.hpp"

namespace wavemm::gpu {

/// A processor's name with each subset of its features, from all to none. What is compiled without
/// a feature, such as :xnack-, runs under either setting.
std::vector<std::string> loosened(const std::string& processor);

/// The kernel's key in the disk cache: all that decides what its code is.
std::string cache_key(const Compiler& compiler, const KernelSpec& kernel, const Target& target);

/// A kernel's code: from the disk cache, or else compiled and put there.
std::string kernel_code(const Compiler& compiler, const KernelSpec& kernel, const Target& target);

/// Machine code for a card: what the cache has under any of its loosened names, or else its own.
std::string runnable_code(const KernelSpec& kernel, const Target& target);

}  // namespace wavemm::gpu
