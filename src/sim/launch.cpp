#include <sched.h>

#include <atomic>
#include <cfenv>
#include <memory>
#include <system_error>
#include <thread>

#include "sim/allocations.hpp"
#include "sim/block.hpp"
#include "sim/process_lock.hpp"

namespace wavemm::sim {
namespace {

// Kept for their stacks. Never destroyed, since a static destructor may launch.
auto& idle_blocks = *new std::vector<std::unique_ptr<Block>>;

std::unique_ptr<Block> take_block() {
  const std::scoped_lock lock(process_lock);
  if (idle_blocks.empty()) return std::make_unique<Block>();
  auto block = std::move(idle_blocks.back());
  idle_blocks.pop_back();
  return block;
}

/// A GPU has its own rounding mode and flags, whatever the caller's are.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

int processors() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set) : 1;
}

/// Shares out a launch's blocks, in order. Its threads end with it, so a fork inherits none.
class Grid {
 public:
  Grid(const Launch& launch, const Module& module)
      : launch_(launch),
        module_(module),
        regions_(launch.regions, launch.regions + launch.region_count),
        grid_(launch.cluster[0] != 0 ? Index3{1, 1, launch.grid.z} : launch.grid),
        blocks_(std::uint64_t{grid_.x} * grid_.y * grid_.z) {
    const auto allocated = allocated_regions();
    regions_.insert(regions_.end(), allocated.begin(), allocated.end());
    regions_.insert(regions_.end(), module.constants.begin(), module.constants.end());
    regions_.push_back({launch.arguments, launch.kernel->argument_bytes, false, "the arguments"});
  }

  /// Rethrows the failure of the lowest block that has one.
  Statistics run() {
    const auto threads = std::min<std::uint64_t>(
        blocks_, launch_.host_threads > 0 ? launch_.host_threads : processors());
    {
      std::vector<std::jthread> helpers;
      try {
        while (helpers.size() + 1 < threads) helpers.emplace_back([this] { work(); });
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer will do.
      }
      work();
    }
    if (failure_) std::rethrow_exception(failure_);
    return statistics_;
  }

 private:
  void work() noexcept {
    std::uint64_t number = 0;
    try {
      const DefaultArithmetic arithmetic;
      auto block = take_block();
      block->open(launch_, module_, regions_);
      while ((number = next_++) < blocks_) run_block(*block, number);
      const std::scoped_lock lock(process_lock);
      const Statistics& more = block->statistics();
      statistics_.matrix_instructions += more.matrix_instructions;
      statistics_.shared_instructions += more.shared_instructions;
      statistics_.read_conflicts += more.read_conflicts;
      statistics_.write_conflicts += more.write_conflicts;
      idle_blocks.push_back(std::move(block));
    } catch (...) {
      next_ = blocks_;
      const std::scoped_lock lock(process_lock);
      if (failure_ && failed_block_ < number) return;
      failure_ = std::current_exception();
      failed_block_ = number;
    }
  }

  void run_block(Block& block, std::uint64_t number) const {
    const Index3 index{static_cast<unsigned>(number % grid_.x),
                       static_cast<unsigned>(number / grid_.x % grid_.y),
                       static_cast<unsigned>(number / grid_.x / grid_.y)};
    try {
      block.run(index);
    } catch (Failure& failure) {
      failure.message.insert(0, fmt::format("block ({}, {}, {}): ", index.x, index.y, index.z));
      throw;
    }
  }

  const Launch& launch_;
  const Module& module_;
  std::vector<Region> regions_;
  Index3 grid_;  ///< A cluster counts as one block.
  std::uint64_t blocks_;
  std::atomic<std::uint64_t> next_{0};
  Statistics statistics_{};
  std::exception_ptr failure_;
  std::uint64_t failed_block_ = 0;
};

Statistics run(const Launch& launch) {
  const auto code = reinterpret_cast<std::uintptr_t>(launch.kernel->function);
  const auto module = Module::holding(code);
  try {
    check_limits(launch);
    return Grid(launch, *module).run();
  } catch (Failure& failure) {
    failure.message.insert(0, fmt::format("kernel {:.400}: ", module->function_name(code)));
    throw;
  }
}

void report(Outcome& outcome, FaultKind kind, std::string_view message) {
  outcome.fault = kind;
  message.copy(outcome.message, sizeof(outcome.message) - 1);
}

}  // namespace

void wavemm_sim_launch(const Launch* launch, Outcome* outcome) noexcept {
  *outcome = {};
  try {
    outcome->statistics = run(*launch);
  } catch (const Failure& failure) {
    report(*outcome, failure.kind, failure.message);
  } catch (const std::bad_alloc&) {
    report(*outcome, FaultKind::host, "the simulator is out of memory");
  } catch (const std::exception& error) {
    report(*outcome, FaultKind::host, error.what());
  }
}

}  // namespace wavemm::sim
