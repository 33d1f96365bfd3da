// What this process may use of the CPU.
#pragma once

#include "cpu/instruction_sets.hpp"

namespace wavemm::cpu {

inline constexpr int kMaxThreads = 1024;

struct Machine {
  InstructionSet isa;
  int threads = 1;
  Index l1_bytes = 0, l2_bytes = 0;  ///< One core's data caches.
};

/// The CPUs in the process's affinity mask, or its container's quota if that is less.
int usable_cpus();

/// The thread count that the environment asks for, at most `cpus`.
int thread_limit(int cpus);

/// As if the environment asked for nothing.
Machine default_machine();

/// Throws if WAVEMM_CPU_ISA or WAVEMM_NUM_THREADS is wrong.
Machine detect_machine();

}  // namespace wavemm::cpu
