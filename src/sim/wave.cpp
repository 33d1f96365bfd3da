#include "sim/wave.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "sim/failure.hpp"
#include "sim/opcode.hpp"

namespace wavemm::sim {
namespace {

const char* name_of(const Request& request) {
  switch (request.operation) {
    case Operation::exit:
      return "the kernel's end";
    case Operation::syncthreads:
      return "__syncthreads";
    case Operation::s_barrier:
      return "s_barrier";
    case Operation::wave_barrier:
      return "a wave's barrier";
    case Operation::shuffle:
      return "__shfl_sync";
    case Operation::readfirstlane:
      return "readfirstlane";
    case Operation::ds_bpermute:
      return "ds_bpermute";
    case Operation::permlane64:
      return "permlane64";
    case Operation::await:
      return "a barrier of its cluster";
    case Operation::amd_matrix:
      return "a matrix instruction";
    default:
      return request.opcode;
  }
}

bool same_instruction(const Request& one, const Request& other) {
  if (one.operation != other.operation || one.line != other.line) return false;
  if (one.operation == Operation::amd_matrix) {
    return std::bit_cast<std::uint64_t>(one.instruction) ==
           std::bit_cast<std::uint64_t>(other.instruction);
  }
  const bool ptx = one.operation == Operation::mma_sync || one.operation == Operation::ldmatrix;
  return !ptx || one.opcode == other.opcode || std::strcmp(one.opcode, other.opcode) == 0;
}

int source_lane(Target target, Operation operation, int lane, unsigned source, Lanes live) {
  const int last = target.wave_size - 1;
  switch (operation) {
    case Operation::shuffle:
      return static_cast<int>(source) & last;
    case Operation::readfirstlane:
      return std::countr_zero(live);
    case Operation::permlane64:
      return (lane ^ 32) & last;
    case Operation::ds_bpermute: {
      const int reach = family_of(target) == Family::rdna3 ? 31 : last;
      return (lane & ~reach) | (static_cast<int>(source / 4) & reach);
    }
    default:
      return lane;
  }
}

}  // namespace

void fail_divergent(int thread, const Request& request, int other_thread, const Request& other) {
  fail(FaultKind::divergence, "thread {} waits at {} on line {}, but thread {} at {} on line {}",
       thread, name_of(request), request.line, other_thread, name_of(other), other.line);
}

const Request& Wave::common_request() const {
  const int first = std::countr_zero(live);
  for (Lanes rest = live & (live - 1); rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    if (!same_instruction(lanes[first], lanes[lane])) {
      fail_divergent(first_thread + first, lanes[first], first_thread + lane, lanes[lane]);
    }
  }
  return lanes[first];
}

void Wave::require_all_lanes(Target target) const {
  if (live == first_lanes(target.wave_size)) return;
  const int first = std::countr_zero(live);
  const Size absent = std::countr_one(live);
  fail(FaultKind::divergence,
       "thread {} waits at {} on line {}, which takes all {} lanes, but thread {} {}",
       first_thread + first, name_of(lanes[first]), lanes[first].line, target.wave_size,
       first_thread + absent, absent < lanes.size() ? "has ended" : "is not in the block");
}

void Wave::exchange(Target target, Operation operation) const {
  std::array<std::uint64_t, kMaxWaveSize> values{};  // AMD's idle lanes give 0.
  for (Lanes rest = live; rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    values[lane] = lanes[lane].value;
  }
  for (Lanes rest = live; rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    Request& request = lanes[lane];
    if ((live & ~request.mask) != 0) {
      fail(FaultKind::divergence,
           "thread {} is at {} on line {}, but the mask {:#x} of thread {} leaves it out",
           first_thread + std::countr_zero(live & ~request.mask), name_of(request), request.line,
           request.mask, first_thread + lane);
    }
    const int source = source_lane(target, operation, lane, request.source, live);
    if (operation == Operation::shuffle && (live >> source & 1) == 0) {
      fail(FaultKind::divergence, "thread {} shuffles on line {} from thread {}, which is not live",
           first_thread + lane, request.line, first_thread + source);
    }
    request.value = values[source];
  }
}

void Wave::load_matrices(const char* opcode) const {
  const auto [count, transposed] = parse_ldmatrix(opcode);
  std::uint16_t rows[4][8][8];
  for (int row = 0; row < 8 * count; ++row) std::memcpy(rows[row / 8][row % 8], lanes[row].a, 16);
  for (int lane = 0; lane < 32; ++lane) {
    const int line = lane / 4;
    const int pair = lane % 4 * 2;
    for (int i = 0; i < count; ++i) {
      const unsigned low = transposed ? rows[i][pair][line] : rows[i][line][pair];
      const unsigned high = transposed ? rows[i][pair + 1][line] : rows[i][line][pair + 1];
      static_cast<unsigned*>(lanes[lane].d)[i] = high << 16 | low;
    }
  }
}

}  // namespace wavemm::sim
