#pragma once

#include <string_view>

#include "wavemm/sim/calls.hpp"

namespace wavemm::sim {

struct MatrixLoad {
  int count;
  bool transposed;
};

// These fail on an opcode that PTX, the target or the simulator lacks.
detail::MatrixInstruction parse_mma(std::string_view opcode, int sm);
MatrixLoad parse_ldmatrix(std::string_view opcode);

}  // namespace wavemm::sim
