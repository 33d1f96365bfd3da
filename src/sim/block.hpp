#pragma once

#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/address_space.hpp"
#include "sim/banks.hpp"
#include "sim/cluster.hpp"
#include "sim/failure.hpp"
#include "sim/matrix.hpp"
#include "sim/races.hpp"
#include "sim/wave.hpp"

#define WAVEMM_SIM_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

namespace wavemm::sim {

class Block;

/// The lane that this host thread is running. With none, all memory counts as its stack.
struct Running {
  std::uintptr_t stack = 0;
  Size stack_bytes = ~Size{0};
  Block* block = nullptr;

  [[nodiscard]] bool owns(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - stack < stack_bytes;
  }
};

extern WAVEMM_SIM_THREAD_LOCAL Running running;

/// Runs blocks one at a time, each thread as a fiber. A wave runs until it reaches a barrier, and
/// within it each lane until it needs the others. One Block serves launch after launch. The blocks
/// of a cluster run as one, with their threads numbered through.
class Block {
 public:
  /// To be called on the thread that will call run().
  void open(const Launch& launch, const Module& module, std::vector<Region> regions);
  /// Throws a Failure, after which the Block is of no more use.
  void run(Index3 index);
  [[nodiscard]] const Statistics& statistics() const { return statistics_; }

  // The rest is for the lane that is running.

  [[nodiscard]] int thread() const { return thread_; }
  [[nodiscard]] int lane() const { return thread_ & (target_.wave_size - 1); }
  /// Of its block in the cluster.
  [[nodiscard]] int rank() const { return thread_ / block_threads_; }
  Request& request() { return requests_[thread_]; }
  /// Returns when the request has been carried out.
  void wait(Operation operation, int line);
  /// Makes run() throw.
  [[noreturn]] void abandon(FaultKind kind, fmt::string_view format, fmt::format_args args);

  AddressSpace memory;
  RaceDetector races;
  BankCounter banks;
  Cluster cluster;

 private:
  // The fiber class unwinds a stack to end it, which a kernel's frames may not allow.
  using Context = boost::context::detail::fcontext_t;
  using Transfer = boost::context::detail::transfer_t;

  static constexpr int kScheduler = kMaxThreads;
  /// What NVIDIA allows a thread. As much again lies beneath, for an overflow to be noticed in.
  static constexpr Size kStackBytes = 512 * 1024;
  /// The odd part keeps the stacks' tops in different cache sets.
  static constexpr Size kStackStride = 2 * kStackBytes + 4096 + 320;

  static void lane_main(Transfer from);
  /// Another host thread may run the next block, so no thread-local address may outlive this call.
  [[gnu::noinline]] void run_lane();
  [[nodiscard]] std::byte* stack_of(int thread) const;
  void create_fibers();
  void run_cluster();
  void run_to_barrier(Wave& wave);
  void execute(const Request& request, const Wave& wave);
  void check_barrier() const;
  /// Leaves the fiber `from`, until another switches back to it.
  void switch_to(int from, int to);

  std::optional<Mapping> stacks_;
  std::array<Context, kMaxThreads + 1> contexts_{};
  int fibers_ = 0;  ///< So many wait in lane_main for a block.
  std::array<Request, kMaxThreads> requests_{};
  std::array<Index3, kMaxThreads> thread_indices_{};
  std::vector<Wave> waves_;
  MatrixUnit matrix_unit_;
  const Launch* launch_ = nullptr;
  Target target_{};
  int block_threads_ = 0, threads_ = 0;
  int thread_ = 0;
  Lanes lanes_to_run_ = 0;
  Lanes ended_lanes_ = 0;
  Statistics statistics_{};
  std::optional<Failure> failure_;
};

}  // namespace wavemm::sim
