#pragma once

#include "core/problem.hpp"

namespace wavemm::cpu {

/// See checked_copy().
void copy_operand(const Problem& copy);

}  // namespace wavemm::cpu
