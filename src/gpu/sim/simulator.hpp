#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <wavemm/sim/runtime.hpp>

namespace wavemm::gpu {

/// libwavemm_sim.so, which is opened on first use.
struct Simulator {
  /// Throws WAVEMM_UNAVAILABLE unless the process has it, or it lies beside this library.
  static const Simulator& get();

  /// Loads what HostCompiler made, for good. `name` tells it from others in a debugger.
  [[nodiscard]] static const sim::Kernel& load(std::string_view code, const std::string& name);

  std::string path;
  decltype(sim::wavemm_sim_launch)* launch = nullptr;
};

/// A lock for brief work on what the sim back end's threads share. A fork waits for it.
std::unique_lock<std::mutex> lock_simulator();

}  // namespace wavemm::gpu
