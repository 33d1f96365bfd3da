// What the stand-ins for the GPU's builtins call, on the running lane's stack.
#include <cstring>

#include "sim/access.hpp"
#include "sim/opcode.hpp"
#include "sim/vectorised.hpp"

namespace wavemm::sim::detail {
namespace {

const Area& locate_shared(const void* pointer, Access access, const char* instruction) {
  if (!wavemm_sim_is_shared(pointer)) {
    fail(FaultKind::out_of_bounds, "gives {} the address {}, which is not in shared memory",
         instruction, pointer);
  }
  return locate(pointer, 16, 16, access);
}

void check_row(const void* row, const char* opcode) {
  const Area& area = locate_shared(row, Access::read, "ldmatrix");
  check_shared<16>(area, offset_in(area, row), Access::read, opcode);
}

}  // namespace

void wavemm_sim_barrier(Operation operation, Line line) noexcept {
  running.block->request().mask = ~Lanes{0};
  running.block->wait(operation, line.number);
}

unsigned long wavemm_sim_exchange(Operation operation, unsigned long value, unsigned source,
                                  unsigned long mask, Line line) noexcept {
  Request& request = running.block->request();
  request.value = value;
  request.source = source;
  request.mask = mask;
  running.block->wait(operation, line.number);
  return request.value;
}

void wavemm_sim_amd_matrix(MatrixInstruction instruction, const void* a, const void* b,
                           void* accumulator, Line line) noexcept {
  Request& request = running.block->request();
  request.instruction = instruction;
  request.a = a;
  request.b = b;
  request.c = request.d = accumulator;
  running.block->wait(Operation::amd_matrix, line.number);
}

void wavemm_sim_mma_sync(const char* opcode, void* d, const void* a, const void* b, const void* c,
                         Line line) noexcept {
  if (!running.owns(d) || !running.owns(a) || !running.owns(b) || !running.owns(c)) {
    fail(FaultKind::unsupported, "gives mma_sync on line {} registers that are not local variables",
         line.number);
  }
  Request& request = running.block->request();
  request.opcode = opcode;
  request.a = a;
  request.b = b;
  request.c = c;
  request.d = d;
  running.block->wait(Operation::mma_sync, line.number);
}

void wavemm_sim_ldmatrix(const char* opcode, unsigned* registers, const void* row,
                         Line line) noexcept {
  Block& block = *running.block;
  if (!running.owns(registers)) {
    fail(FaultKind::unsupported, "gives ldmatrix on line {} registers that are not local variables",
         line.number);
  }
  if (block.lane() < 8 * parse_ldmatrix(opcode).count) call_vectorised<check_row>(row, opcode);
  Request& request = block.request();
  request.opcode = opcode;
  request.a = row;
  request.d = registers;
  block.wait(Operation::ldmatrix, line.number);
}

/// The bytes move at once, for the race detector lets no one see them too early.
void wavemm_sim_cp_async(void* shared, const void* global, unsigned source_bytes) noexcept {
  constexpr int kBytes = RaceDetector::kCopyBytes;
  Block& block = *running.block;
  if (source_bytes > kBytes) {
    fail(FaultKind::out_of_bounds, "asks cp.async for {} of its {} bytes", source_bytes, kBytes);
  }
  if (source_bytes != 0 && locate(global, source_bytes, kBytes, Access::read).shared) {
    fail(FaultKind::out_of_bounds, "gives cp.async a source in shared memory");
  }
  const Area& area = locate_shared(shared, Access::write, "cp.async");
  const Size offset = offset_in(area, shared);
  block.races.start_copy(area, offset, block.thread());
  block.banks.log(block.lane(), __builtin_return_address(0), area.shared_offset + offset, kBytes,
                  Access::write);
  std::memset(shared, 0, kBytes);
  if (source_bytes != 0) std::memcpy(shared, global, source_bytes);
}

void wavemm_sim_cp_async_commit() noexcept {
  running.block->races.commit_copies(running.block->thread());
}

void wavemm_sim_cp_async_wait(int pending_groups) noexcept {
  if (pending_groups < 0) fail(FaultKind::unsupported, "leaves {} groups pending", pending_groups);
  running.block->races.await_copies(running.block->thread(), pending_groups);
}

unsigned wavemm_sim_lane() noexcept { return running.block->lane(); }

void* wavemm_sim_dynamic_shared() noexcept { return running.block->memory.dynamic_shared(); }

bool wavemm_sim_is_shared(const void* pointer) noexcept {
  return running.block->memory.is_shared(reinterpret_cast<std::uintptr_t>(pointer));
}

}  // namespace wavemm::sim::detail
