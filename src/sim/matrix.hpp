#pragma once

#include <cstdint>
#include <map>

#include "sim/matrix_layout.hpp"
#include "sim/wave.hpp"

namespace wavemm::sim {

/// Executes a wave's matrix instructions.
class MatrixUnit {
 public:
  void open(Target target);
  void execute(const MatrixInstruction& instruction, const Wave& wave);

 private:
  Target target_{};
  std::map<std::uint64_t, MatrixLayout> layouts_;  ///< By the instruction's bits.
};

}  // namespace wavemm::sim
