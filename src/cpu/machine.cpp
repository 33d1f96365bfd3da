#include "cpu/machine.hpp"

#include <algorithm>

#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/number.hpp"
#include "core/system.hpp"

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
Index cache_bytes(int level, Index usual) {
  const Index bytes = os::cache_bytes(level);
  return bytes > 0 ? bytes : usual;
}

}  // namespace

int usable_cpus() { return static_cast<int>(std::clamp<Index>(os::cpus(), 1, kMaxThreads)); }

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
          .l1_bytes = cache_bytes(1, Index{32} << 10),
          .l2_bytes = cache_bytes(2, Index{512} << 10)};
}

Machine detect_machine() {
  Machine machine = default_machine();
  machine.isa = chosen_instruction_set();
  machine.threads = thread_limit(machine.threads);
  return machine;
}

}  // namespace wavemm::cpu
