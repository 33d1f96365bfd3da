#pragma once

#include "core/problem.hpp"
#include "cpu/machine.hpp"

namespace wavemm::cpu {

/// Converts a part of B's integer weights to A's type, in `memory`.
Operand dequantize(const Machine& machine, const Problem& problem, const Part& part, void* memory);

/// Whether multiply_weights() takes the problem, and is the faster way.
bool reads_weights_in_place(const Machine& machine, const Problem& p);

inline constexpr Index kMostColsInPlace = 32;

/// Leaves a part of A * B in packed rows of f32.
void multiply_weights(const Machine& machine, const Problem& p, const Part& part, void* sums);

}  // namespace wavemm::cpu
