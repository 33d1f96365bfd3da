#include "cpu/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/number.hpp"

namespace wavemm::cpu {
namespace {

InstructionSet chosen_instruction_set() {
  const std::vector<InstructionSet> usable = usable_instruction_sets();
  const std::string_view wanted = environment("WAVEMM_CPU_ISA");
  if (wanted.empty()) return usable.front();
  std::string names;
  for (const InstructionSet& isa : usable) {
    if (isa.name == wanted) return isa;
    names += formatted("{}{}", names.empty() ? "" : ", ", isa.name);
  }
  fail(WAVEMM_UNAVAILABLE, "WAVEMM_CPU_ISA is '{}', but this CPU's paths are: {}", wanted, names);
}

/// 0 unless the text is a positive integer.
int positive_integer(std::string_view text) {
  return std::max(parse_number<int>(text).value_or(0), 0);
}

/// Many Arm systems and some virtual machines do not say.
Index cache_bytes(int name, Index usual) {
  const Index bytes = sysconf(name);
  return bytes > 0 ? bytes : usual;
}

}  // namespace

int usable_cpus() {
  // The main thread's mask: the first caller may be a thread that is pinned to one CPU.
  cpu_set_t mask;
  Index cpus = sched_getaffinity(getpid(), sizeof(mask), &mask) == 0
                   ? CPU_COUNT(&mask)
                   : sysconf(_SC_NPROCESSORS_ONLN);
  Index quota = 0, period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cpus = std::min(cpus, ceil_div(quota, period));
  }
  return static_cast<int>(std::clamp<Index>(cpus, 1, kMaxThreads));
}

int thread_limit(int cpus) {
  if (const std::string_view own = environment("WAVEMM_NUM_THREADS"); !own.empty()) {
    const int threads = positive_integer(own);
    if (threads == 0) {
      fail(WAVEMM_INVALID_ARGUMENT, "WAVEMM_NUM_THREADS is '{}', not a positive integer", own);
    }
    return std::min(threads, cpus);
  }
  // These belong to other libraries, so a value that means nothing here is passed over.
  for (const char* name : {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"}) {
    const std::string_view levels = environment(name);
    const int threads = positive_integer(levels.substr(0, levels.find(',')));
    if (threads > 0) return std::min(threads, cpus);
  }
  return cpus;
}

Machine default_machine() {
  return {.isa = usable_instruction_sets().front(),
          .threads = usable_cpus(),
          .l1_bytes = cache_bytes(_SC_LEVEL1_DCACHE_SIZE, Index{32} << 10),
          .l2_bytes = cache_bytes(_SC_LEVEL2_CACHE_SIZE, Index{512} << 10)};
}

Machine detect_machine() {
  Machine machine = default_machine();
  machine.isa = chosen_instruction_set();
  machine.threads = thread_limit(machine.threads);
  return machine;
}

std::string processor_name() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace wavemm::cpu
