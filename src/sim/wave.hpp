#pragma once

#include <cstdint>
#include <span>

#include "sim/hardware.hpp"
#include "wavemm/sim/calls.hpp"

namespace wavemm::sim {

using detail::Element;
using detail::MatrixInstruction;
using detail::Operation;

/// What a lane has stopped at, with its operands.
struct Request {
  Operation operation;
  int line;
  MatrixInstruction instruction;  ///< Of amd_matrix.
  const char* opcode;             ///< Of mma_sync and ldmatrix.
  const void *a, *b, *c;
  void* d;
  std::uint64_t value;  ///< What an exchange gives, and then what it gets.
  unsigned source;
  Lanes mask;
};

/// The requests of a wave's lanes. A block's last wave may be short.
struct Wave {
  std::span<Request> lanes;
  int first_thread;
  Lanes live;

  /// What every live lane asks for. Fails if they differ.
  [[nodiscard]] const Request& common_request() const;
  /// Fails unless every lane of a full wave is live.
  void require_all_lanes(Target target) const;

  /// For shuffle, readfirstlane, ds_bpermute, permlane64 and NVIDIA's wave_barrier.
  void exchange(Target target, Operation operation) const;
  void load_matrices(const char* opcode) const;
};

[[noreturn]] void fail_divergent(int thread, const Request& request, int other_thread,
                                 const Request& other);

}  // namespace wavemm::sim
