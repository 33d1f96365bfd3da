#pragma once

#include "cpu/machine.hpp"

namespace wavemm::cpu {

/// See checked_copy().
void copy_operand(const Machine& machine, const Problem& copy);

}  // namespace wavemm::cpu
