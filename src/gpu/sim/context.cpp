#include "gpu/sim/context.hpp"

#include <cstdlib>
#include <cstring>

#include "core/error.hpp"
#include "core/log.hpp"
#include "gpu/sim/simulator.hpp"

namespace wavemm::gpu {
namespace {

/// A Program asks for this much more than it uses, and starts at a multiple of it.
constexpr std::size_t kScratchAlignment = 256;

/// From the operand's lowest element to its highest.
sim::Region region_of(const Operand& operand, std::int64_t rows, std::int64_t cols,
                      std::int64_t batches, bool writable, const char* name) {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  for (const std::int64_t reach : {(rows - 1) * operand.row_stride, (cols - 1) * operand.col_stride,
                                   (batches - 1) * operand.batch_stride}) {
    (reach < 0 ? lowest : highest) += reach;
  }
  const int bytes = bytes_of(operand.type);
  return {static_cast<const char*>(operand.data) + lowest * bytes,
          static_cast<std::size_t>((highest - lowest + 1) * bytes), writable, name};
}

/// The simulator cannot name a kernel whose file is gone.
std::string_view less_the_kernel(std::string_view message) {
  return message.starts_with("kernel ") ? message.substr(message.find(": ") + 2) : message;
}

}  // namespace

void SimContext::declare_operands(const Problem& problem) {
  const auto declare = [&](const Operand& operand, std::int64_t rows, std::int64_t cols,
                           bool writable, const char* name) {
    if (operand.data == nullptr) return;
    regions_.push_back(region_of(operand, rows, cols, problem.batches, writable, name));
  };
  declare(problem.a, problem.m, problem.k, false, "A");
  declare(problem.b, problem.k, problem.n, false, "B");
  declare(problem.d, problem.m, problem.n, true, "D");
  declare(problem.c, problem.m, problem.n, false, "C");
}

void SimContext::declare_scratch(void* workspace, std::size_t bytes) {
  std::memset(workspace, 0xff, bytes);
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(workspace) % kScratchAlignment;
  regions_.push_back(
      {static_cast<char*>(workspace) + skipped, bytes - kScratchAlignment, true, "the scratch"});
}

void SimContext::launch(const Launch& launch, const void* arguments, Stream /*stream*/) {
  const sim::Launch request{.kernel = &kernels_.get(launch.kernel),
                            .arguments = arguments,
                            .grid = {launch.grid[0], launch.grid[1], launch.grid[2]},
                            .block = {static_cast<unsigned>(launch.threads), 1, 1},
                            .shared_bytes = static_cast<std::size_t>(launch.shared_bytes),
                            .regions = regions_.data(),
                            .region_count = regions_.size()};
  sim::Outcome outcome{};
  Simulator::get().launch(&request, &outcome);
  const auto title = [&] {
    return fmt::format("{} on simulated {}", launch.kernel.name(), kernels_.target().name());
  };
  if (outcome.fault != sim::FaultKind::none) {
    fail(WAVEMM_DEVICE_ERROR, "{}: {}", title(), less_the_kernel(outcome.message));
  }
  const sim::Statistics& counted = statistics_.emplace_back(outcome.statistics);
  if (logging()) {
    log_line(fmt::format(
        "{}: {} matrix instructions, {} shared-memory instructions, {} bank conflicts", title(),
        counted.matrix_instructions, counted.shared_instructions, counted.bank_conflicts()));
  }
}

void* SimContext::allocate(std::size_t bytes, Stream /*stream*/) {
  void* memory = std::malloc(bytes);
  if (memory == nullptr) fail(WAVEMM_OUT_OF_MEMORY, "no room for {} bytes of scratch", bytes);
  declare_scratch(memory, bytes);
  return memory;
}

void SimContext::free(void* memory, Stream /*stream*/) noexcept { std::free(memory); }

}  // namespace wavemm::gpu
