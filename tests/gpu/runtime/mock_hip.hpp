// What a test sets in, and reads from, the mock of libamdhip64. The mock runs no kernel.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace wavemm::mock {

struct Gpu {
  std::string arch;
  int units = 48;
};

struct Launch {
  std::string kernel;
  int gpu;
  void* stream;
  unsigned threads, shared_bytes;
  const void* first_argument;  ///< The first word of the kernel's one parameter.
};

struct State {
  std::vector<Gpu> gpus{{"gfx1100"}};
  int version = 60400000;
  int wrong_lanes = 0;  ///< In a self-check.
  bool pools_are_full = false;

  bool started = false;
  int pools_made = 0;
  int scratch_held = 0;
  std::vector<Launch> self_checks;
  std::vector<Launch> launches;      ///< The others, as they run. A graph's run at each replay.
  std::vector<std::string> misuses;  ///< Calls that the real library refuses, or crashes on.
};

extern "C" State* mock_hip_state();

}  // namespace wavemm::mock
