#pragma once

#include "core/problem.hpp"
#include "cpu/machine.hpp"

namespace wavemm::cpu {

/// Writes a part of one matrix of integer weights to `memory`, as numbers of A's type, and returns
/// that matrix. `integers` starts at the part.
Operand dequantize(const Machine& machine, const Problem& problem, const Operand& integers,
                   const Part& part, void* memory);

}  // namespace wavemm::cpu
