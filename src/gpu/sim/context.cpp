#include "gpu/sim/context.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <span>

#include "core/error.hpp"
#include "core/log.hpp"
#include "gpu/sim/simulator.hpp"
#include "wavemm/sim/hopper.hpp"

namespace wavemm::gpu {
namespace {

struct Axis {
  std::int64_t size, stride;
};

/// From the first element to the last, gaps and all.
sim::Region bytes_around_nibbles(const Operand& operand, const std::array<Axis, 3>& axes,
                                 const char* name) {
  std::int64_t least = 0, most = 0;
  for (const auto [size, stride] : axes) (stride < 0 ? least : most) += (size - 1) * stride;
  return {static_cast<const char*>(operand.data) + (least >> 1),
          static_cast<std::size_t>((most >> 1) - (least >> 1) + 1), false, name};
}

/// The operand's elements. Where its axes interleave, some of the gaps count as elements too.
sim::Region region_of(const Operand& operand, std::int64_t rows, std::int64_t cols,
                      std::int64_t batches, bool writable, const char* name) {
  std::array axes{Axis{rows, operand.row_stride}, Axis{cols, operand.col_stride},
                  Axis{batches, operand.batch_stride}};
  if (operand.type == Type::i4) return bytes_around_nibbles(operand, axes, name);
  std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(axis.stride); });

  const int bytes = bytes_of(operand.type);
  sim::Region region{operand.data, static_cast<std::size_t>(bytes), writable, name};
  for (const auto [size, stride] : axes) {
    if (stride == 0 || size == 1) continue;
    const std::size_t period = std::abs(stride) * bytes;
    if (period < region.bytes) {
      std::ranges::fill(region.gaps, sim::Gaps{});
    } else if (period > region.bytes || region.gaps[0].period != 0) {
      region.gaps[2] = region.gaps[1];
      region.gaps[1] = region.gaps[0];
      region.gaps[0] = {period, region.bytes};
    }
    const std::size_t reach = (size - 1) * period;
    region.bytes += reach;
    if (stride < 0) region.begin = static_cast<const char*>(region.begin) - reach;
  }
  return region;
}

/// The four matrices go by capitals.
const char* shown(const char* name) {
  constexpr std::array kCapitals{"A", "B", "C", "D"};
  return name[1] == 0 ? kCapitals.at(name[0] - 'a') : name;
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
    if (!operand.indirect) {
      regions_.push_back(region_of(operand, rows, cols, problem.batches, writable, name));
      return;
    }
    const std::span addresses(static_cast<void* const*>(operand.data),
                              operand.batch_stride == 0 ? 1 : problem.batches);
    regions_.push_back({addresses.data(), addresses.size_bytes(), false, "an array of pointers"});
    Operand matrix = operand;
    for (void* address : addresses) {
      matrix.data = address;
      regions_.push_back(region_of(matrix, rows, cols, 1, writable, name));
    }
  };
  for_each_operand(problem, [&](const NamedOperand& x) {
    declare(x.operand, x.rows, x.cols, x.written, shown(x.name));
  });
}

void SimContext::declare_scratch(void* workspace, std::size_t bytes) {
  std::memset(workspace, 0xff, bytes);
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(workspace) % kScratchAlignment;
  regions_.push_back(
      {static_cast<char*>(workspace) + skipped, bytes - kScratchAlignment, true, "the scratch"});
}

void SimContext::launch(const Launch& launch, const void* arguments, Stream /*stream*/) {
  const bool clustered = launch.kernel.kind == KernelSpec::Kind::hopper ||
                         launch.kernel.kind == KernelSpec::Kind::mixed;
  const sim::Launch request{.kernel = &kernels_.get(launch.kernel),
                            .arguments = arguments,
                            .grid = {launch.grid[0], launch.grid[1], launch.grid[2]},
                            .block = {static_cast<unsigned>(launch.threads), 1, 1},
                            .shared_bytes = static_cast<std::size_t>(launch.kernel.shared_bytes()),
                            .regions = regions_.data(),
                            .region_count = regions_.size(),
                            .cluster = {clustered ? launch.cluster[0] : 0, launch.cluster[1]}};
  sim::Outcome outcome{};
  Simulator::get().launch(&request, &outcome);
  const auto title = [&] {
    return formatted("{} on simulated {}", launch.kernel.name(), kernels_.target().name());
  };
  if (outcome.fault != sim::FaultKind::none) {
    fail(WAVEMM_DEVICE_ERROR, "{}: {}", title(), less_the_kernel(outcome.message));
  }
  const sim::Statistics& counted = statistics_.emplace_back(outcome.statistics);
  if (logging()) {
    log_line(formatted(
        "{}: {} matrix instructions, {} shared-memory instructions, {} bank conflicts", title(),
        counted.matrix_instructions, counted.shared_instructions, counted.bank_conflicts()));
  }
}

kernels::TensorMap SimContext::map_of(const Tensor& tensor) const {
  const auto& [data, type, sizes, strides, box_rows, ahead] = tensor;
  // The limits of cuTensorMapEncodeTiled.
  if (reinterpret_cast<std::uintptr_t>(data) % 16 != 0 || box_rows - 1 >= 256 ||
      std::ranges::any_of(sizes, [](auto size) { return (size - 1) >> 32 != 0; }) ||
      std::ranges::any_of(strides, [](auto step) { return step % 16 != 0 || step >> 40 != 0; })) {
    fail(WAVEMM_DEVICE_ERROR, "the copy engine cannot take an operand that it was given");
  }
  const sim::detail::Tensor plain{data,
                                  {sizes[0], sizes[1], sizes[2]},
                                  {strides[0], strides[1]},
                                  static_cast<unsigned>(bytes_of(type)),
                                  box_rows,
                                  type == Type::tf32};
  kernels::TensorMap map{};
  std::memcpy(&map, &plain, sizeof(plain));
  return map;
}

void* SimContext::allocate(std::size_t bytes, Stream /*stream*/) {
  void* memory = std::malloc(bytes);
  if (memory == nullptr) fail(WAVEMM_OUT_OF_MEMORY, "no room for {} bytes of scratch", bytes);
  declare_scratch(memory, bytes);
  return memory;
}

void SimContext::free(void* memory, Stream /*stream*/) noexcept { std::free(memory); }

}  // namespace wavemm::gpu
