#pragma once

#include <atomic>
#include <cfenv>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <vector>

#include "cpu/routines.hpp"

namespace wavemm::cpu {

/// Tasks that may run in any order, on any thread.
class Job {
 public:
  /// Runs tasks [first, last).
  virtual void run(Index first, Index last, std::byte* scratch) const noexcept = 0;

  Index tasks = 0;
  std::size_t scratch_bytes = 0;  ///< What each thread needs.

 protected:
  ~Job() = default;
};

/// Worker threads that help one caller at a time. A caller works too, and never waits for a worker
/// that has not begun, so a busy or sleeping pool costs it nothing but the help.
class Pool {
 public:
  /// Workers stand aside as callers arrive, to keep the two together within `threads`.
  explicit Pool(int threads);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  /// The process's pool, which is never destroyed. The child of a fork gets a new one.
  static Pool& shared(int threads);

  /// Runs every task on at most `threads` threads. `scratch` is the caller's; workers have theirs.
  /// A `brief` job wakes no workers unless it closely follows another job.
  void run(const Job& job, int threads, std::byte* scratch, bool brief = false) noexcept;

 private:
  // NOLINTNEXTLINE(performance-enum-size): a futex waits on four bytes.
  enum State : int { idle, invited, working };

  struct alignas(2 * kCacheLineBytes) Worker {
    std::atomic<std::uint32_t> doorbell{0};
    std::atomic<State> state{idle};
    std::thread thread;
  };

  void share(int helpers, std::byte* scratch);
  int start_workers(int wanted);
  void serve(int index);
  void help(int index);
  bool run_next_tasks(std::byte* scratch);
  [[nodiscard]] int spare_threads() const;

  std::vector<Worker> workers_;
  std::atomic<int> callers_{0};
  std::atomic<std::chrono::steady_clock::time_point> last_end_{};
  std::atomic<bool> taken_{false};
  std::atomic<bool> stopping_{false};

  // These belong to the caller that has taken the pool.
  int started_ = 0;
  const Job* job_ = nullptr;
  Index tasks_per_claim_ = 0;
  std::fenv_t float_environment_{};
  std::atomic<int> float_flags_{0};
  alignas(2 * kCacheLineBytes) std::atomic<Index> next_task_{0};
};

}  // namespace wavemm::cpu
