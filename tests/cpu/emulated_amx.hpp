#pragma once

#include "cpu/instruction_sets.hpp"

namespace wavemm::cpu {

/// AMX's kernel and packing, on registers in memory, for the CPUs that lack it.
InstructionSet emulated_amx();

}  // namespace wavemm::cpu
