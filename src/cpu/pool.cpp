#include "cpu/pool.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <exception>

#include "core/create_once.hpp"
#include "core/system.hpp"
#include "cpu/machine.hpp"
#include "cpu/scratch.hpp"

namespace wavemm::cpu {
namespace {

/// Several times what a sleep and a wake cost, so that a run of products pays for neither.
constexpr std::chrono::microseconds kSpinTime{200};
constexpr int kSpinsPerYield = 64;
constexpr Index kClaimsPerThread = 16;

constinit std::atomic<Pool*> shared_pool{nullptr};

// The parent's workers do not exist in the child, and its pool may be in mid-job: abandon it.
[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { shared_pool = nullptr; });

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

template <class T>
void wait_for_change(const std::atomic<T>& value, T old) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int spin = 0; spin < kSpinsPerYield; ++spin) {
      if (value.load(std::memory_order_acquire) != old) return;
      relax();
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  value.wait(old);
}

/// Threads started meanwhile leave the program's signals to its own threads.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

Pool::Pool(int threads) : workers_(threads - 1) {}

Pool::~Pool() {
  stopping_ = true;
  for (int index = 0; index < started_; ++index) {
    ++workers_[index].doorbell;
    workers_[index].doorbell.notify_one();
    workers_[index].thread.join();
  }
}

Pool& Pool::shared(int threads) {
  return create_once(shared_pool,
                     [&] { return std::make_unique<Pool>(std::min(threads, usable_cpus())); });
}

void Pool::run(const Job& job, int threads, std::byte* scratch, bool brief) noexcept {
  ++callers_;
  if (brief && std::chrono::steady_clock::now() - last_end_.load() > kSpinTime) threads = 1;
  const Index tasks_per_claim = std::max<Index>(1, job.tasks / (kClaimsPerThread * threads));
  // Until there is help to be had, work alone, and ask again after each claim.
  for (Index first = 0; first < job.tasks; first += tasks_per_claim) {
    const auto helpers = std::min<Index>({threads - 1, job.tasks - first - 1, spare_threads()});
    if (helpers > 0 && !taken_.exchange(true)) {
      job_ = &job;
      tasks_per_claim_ = tasks_per_claim;
      next_task_.store(first, std::memory_order_relaxed);
      share(start_workers(static_cast<int>(helpers)), scratch);
      taken_ = false;
      break;
    }
    job.run(first, std::min(first + tasks_per_claim, job.tasks), scratch);
  }
  last_end_.store(std::chrono::steady_clock::now(), std::memory_order_relaxed);
  --callers_;
}

void Pool::share(int helpers, std::byte* scratch) {
  float_flags_.store(0, std::memory_order_relaxed);
  std::fegetenv(&float_environment_);
  for (int index = 0; index < helpers; ++index) {
    workers_[index].state.store(invited, std::memory_order_release);
    ++workers_[index].doorbell;
    workers_[index].doorbell.notify_one();
  }

  while (run_next_tasks(scratch)) {
  }

  for (int index = 0; index < helpers; ++index) {
    State state = invited;
    if (!workers_[index].state.compare_exchange_strong(state, idle) && state == working) {
      wait_for_change(workers_[index].state, working);
    }
  }
  if (const int raised = float_flags_ & ~std::fetestexcept(FE_ALL_EXCEPT); raised != 0) {
    std::feraiseexcept(raised);
  }
}

/// Returns how many of them there are.
int Pool::start_workers(int wanted) {
  if (started_ >= wanted) return wanted;
  const SignalsBlocked blocked;
  try {
    for (; started_ < wanted; ++started_) {
      workers_[started_].thread = std::thread(&Pool::serve, this, started_);
    }
  } catch (const std::exception&) {
    return started_;  // The system has no more threads to give, and fewer will do.
  }
  return wanted;
}

void Pool::serve(int index) {
  os::become_worker("wavemm");
  Worker& self = workers_[index];
  for (std::uint32_t rings = self.doorbell; !stopping_; rings = self.doorbell) {
    if (State state = invited; self.state.compare_exchange_strong(state, working)) {
      help(index);
      self.state = idle;
      self.state.notify_one();
    }
    wait_for_change(self.doorbell, rings);
  }
}

void Pool::help(int index) {
  std::byte* scratch = thread_scratch(job_->scratch_bytes);
  if (scratch == nullptr && job_->scratch_bytes > 0) return;
  // With the caller's rounding and flushing modes, it does not matter who runs a task.
  std::fesetenv(&float_environment_);
  while (index < spare_threads() && run_next_tasks(scratch)) {
  }
  float_flags_ |= std::fetestexcept(FE_ALL_EXCEPT);
}

bool Pool::run_next_tasks(std::byte* scratch) {
  const Index first = next_task_.fetch_add(tasks_per_claim_, std::memory_order_relaxed);
  if (first >= job_->tasks) return false;
  job_->run(first, std::min(first + tasks_per_claim_, job_->tasks), scratch);
  return true;
}

int Pool::spare_threads() const {
  return static_cast<int>(workers_.size()) + 1 - callers_.load(std::memory_order_relaxed);
}

}  // namespace wavemm::cpu
