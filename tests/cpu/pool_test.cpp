#include "cpu/pool.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <functional>
#include <latch>
#include <mutex>
#include <set>

#include "cpu/loop_nest.hpp"
#include "cpu/planner.hpp"
#include "tests/cpu/trial.hpp"

namespace wavemm::cpu {
namespace {

using testing::Each;

class Calls final : public Job {
 public:
  Calls(Index count, std::function<void(Index)> body) : body_(std::move(body)) { tasks = count; }

  void run(Index first, Index last, std::byte* /*scratch*/) const noexcept override {
    for (Index task = first; task < last; ++task) body_(task);
  }

 private:
  std::function<void(Index)> body_;
};

/// Calls `body` once on each of `threads` threads. Ends only if that many really take part.
void on_each_thread(Pool& pool, int threads, const std::function<void()>& body) {
  std::latch all_began(threads);
  const Calls job(threads, [&](Index /*task*/) {
    all_began.arrive_and_wait();
    body();
  });
  pool.run(job, threads, nullptr);
}

/// The threads that ran a job of many tasks, each of which gives the others a chance.
std::set<std::thread::id> threads_used(Pool& pool, int threads, std::size_t scratch_bytes = 0) {
  std::mutex mutex;
  std::set<std::thread::id> used;
  Calls job(100, [&](Index /*task*/) {
    usleep(100);
    const std::scoped_lock lock(mutex);
    used.insert(std::this_thread::get_id());
  });
  job.scratch_bytes = scratch_bytes;
  pool.run(job, threads, nullptr);
  return used;
}

TEST(Pool, EveryTaskRunsOnceWhoeverCalls) {
  Pool pool(6);
  std::vector<std::jthread> callers;
  callers.reserve(3);
  for (int caller = 0; caller < 3; ++caller) {
    callers.emplace_back([&] {
      for (int tasks = 1; tasks < 600; ++tasks) {
        std::vector<int> runs(tasks);
        pool.run(Calls(tasks, [&](Index task) { ++runs[task]; }), 1 + tasks % 7, nullptr);
        ASSERT_THAT(runs, Each(1));
      }
    });
  }
}

TEST(Pool, SleepingWorkersWake) {
  Pool pool(4);
  for (int round = 0; round < 5; ++round) {
    std::atomic<int> calls = 0;
    on_each_thread(pool, 4, [&] { ++calls; });
    EXPECT_EQ(calls, 4);
    usleep(5000);
  }
}

TEST(Pool, ABriefJobLetsWorkersSleep) {
  Pool pool(4);
  on_each_thread(pool, 4, [] {});
  usleep(5000);
  const std::thread::id caller = std::this_thread::get_id();
  const Calls job(20, [&](Index /*task*/) {
    usleep(100);
    EXPECT_EQ(std::this_thread::get_id(), caller);
  });
  pool.run(job, 4, nullptr, true);
}

TEST(Pool, NeitherThePoolsLimitNorTheCallsIsPassed) {
  Pool pool(4);
  EXPECT_LE(threads_used(pool, 100).size(), 4);
  EXPECT_LE(threads_used(pool, 2).size(), 2);
}

TEST(Pool, WorkersStandAsideForOtherCallers) {
  Pool pool(3);
  std::latch inside(2);
  std::latch done(1);
  const Calls stay(1, [&](Index /*task*/) {
    inside.count_down();
    done.wait();
  });
  const std::jthread first([&] { pool.run(stay, 3, nullptr); });
  const std::jthread second([&] { pool.run(stay, 3, nullptr); });
  inside.wait();
  EXPECT_EQ(threads_used(pool, 3), std::set{std::this_thread::get_id()});
  done.count_down();
}

TEST(Pool, AWorkerWithNoRoomForScratchSitsOut) {
  Pool pool(3);
  EXPECT_EQ(threads_used(pool, 3, std::size_t{1} << 62), std::set{std::this_thread::get_id()});
}

TEST(Pool, WorkersRoundAsTheCallerDoesAndReportTheirFlags) {
  Pool pool(3);
  on_each_thread(pool, 3, [] {});
  const std::thread::id caller = std::this_thread::get_id();
  std::feclearexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_UPWARD);
  on_each_thread(pool, 3, [&] {
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    if (std::this_thread::get_id() != caller) std::feraiseexcept(FE_OVERFLOW);
  });
  std::fesetround(FE_TONEAREST);
  EXPECT_NE(std::fetestexcept(FE_OVERFLOW), 0);

  std::feclearexcept(FE_ALL_EXCEPT);
  on_each_thread(pool, 3, [] {});
  EXPECT_EQ(std::fetestexcept(FE_OVERFLOW), 0);
}

TEST(Pool, OnlyTheCallerTakesSignals) {
  Pool pool(3);
  const std::thread::id caller = std::this_thread::get_id();
  on_each_thread(pool, 3, [&] {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    EXPECT_EQ(sigismember(&blocked, SIGUSR1) == 1, std::this_thread::get_id() != caller);
  });
}

/// Multiplies with scratch and threads, and ends the process if the result is wrong.
void multiply_or_die() {
  Trial trial({.m = 200, .n = 300, .k = 200, .b = Order::columns},
              harness::Distribution::small_integers);
  const harness::Reference reference(trial.product, 0);
  const Machine machine{usable_instruction_sets().front(), 2, 1 << 15, 1 << 19};
  multiply(machine, trial.problem(), plans_for(machine, trial.problem()).front());
  if (!reference.check_exact(trial.product.d).ok()) _exit(1);
}

// A death test's statement runs in the child of a fork.
TEST(PoolDeathTest, TheChildOfAForkInMidJobHasWorkersOfItsOwn) {
  if (usable_cpus() < 2) GTEST_SKIP() << "needs two CPUs";
  std::latch inside(2);
  std::latch forked(1);
  const std::jthread caller([&] {
    on_each_thread(Pool::shared(2), 2, [&] {
      inside.count_down();
      forked.wait();
    });
  });
  inside.wait();
  const auto child = [] {
    alarm(60);
    on_each_thread(Pool::shared(2), 2, [] {});
    _exit(0);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
  forked.count_down();
}

TEST(PoolDeathTest, ExitHandlersMayMultiplyWhileAnotherThreadDoes) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto child = [] {
    alarm(60);
    multiply_or_die();
    std::atexit(multiply_or_die);
    std::thread([] {
      for (;;) Pool::shared(2).run(Calls(64, [](Index /*task*/) { usleep(10); }), 2, nullptr);
    }).detach();
    std::exit(0);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace wavemm::cpu
