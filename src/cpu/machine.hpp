// What this process may use of the CPU.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/types.hpp"
#include "cpu/routines.hpp"

namespace wavemm::cpu {

inline constexpr int kMaxThreads = 1024;

struct InstructionSet {
  std::string_view name;
  const RoutinesByType* routines = nullptr;
  const RoutinesByType* integer_routines = routines;

  [[nodiscard]] const Routines& operator[](Type type) const {
    return (is_integer(type) ? integer_routines : routines)->of[static_cast<int>(type) - 1];
  }
};

struct Machine {
  InstructionSet isa;
  int threads = 1;
  Index l1_bytes = 0, l2_bytes = 0;  ///< One core's data caches.
};

/// Those that this CPU can run, the fastest first.
std::vector<InstructionSet> usable_instruction_sets();

/// The CPUs in the process's affinity mask, or its container's quota if that is less.
int usable_cpus();

/// The thread count that the environment asks for, at most `cpus`.
int thread_limit(int cpus);

/// Throws if WAVEMM_CPU_ISA or WAVEMM_NUM_THREADS is wrong.
Machine detect_machine();

std::string processor_name();

}  // namespace wavemm::cpu
