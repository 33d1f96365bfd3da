// What hipRTC and Clang have in common.
#pragma once

#include <string>
#include <vector>

#include "gpu/target.hpp"

namespace wavemm::gpu {

inline std::vector<std::string> amd_options(const Target& target) {
  std::vector<std::string> options{"--offload-arch=" + target.processor, "-std=c++17", "-O3",
                                   "-nogpuinc"};
  if (target.wide_waves()) options.emplace_back("-mwavefrontsize64");
  return options;
}

}  // namespace wavemm::gpu
