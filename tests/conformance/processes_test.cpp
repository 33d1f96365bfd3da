// First calls, fork, and running out of memory. Suites that start processes are named *Processes.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <atomic>
#include <thread>

#include "tests/conformance/child.hpp"
#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

/// Enough work for a CPU's threads, and a GPU copies its operands to scratch.
Case busy_case() { return make_case(Family::bf16, kOdd, {packed, with_beta}); }

/// Hands the current test to a new process, unless this is that process.
bool ran_in_a_fresh_process(const std::map<std::string, std::string>& environment = {}) {
  if (Child::is_fresh()) return false;
  EXPECT_TRUE(Child::fresh(environment).succeeds());
  return true;
}

using Processes = OnBackend;
WAVEMM_INSTANTIATE(Processes, kHardware | kOneSimulator | kOpencl);

TEST_P(Processes, TheFirstCallEverMayBeInACapture) {
  if (ran_in_a_fresh_process()) return;
  Trial trial = make_trial(make_case(Family::bf16, kDeep, {unaligned, with_beta}));
  trial.load(kIntegers);
  const harness::Graph graph = stream->capture([&] { trial.run(); });
  // Had the call run while it was captured, or kept the first inputs, one of these would fail.
  graph(*stream);
  EXPECT_TRUE(trial.is_right());
  trial.load(kRandom);
  graph(*stream);
  EXPECT_TRUE(trial.is_right());
}

TEST_P(Processes, TheFirstCallsEverMayComeFromManyThreads) {
  if (ran_in_a_fresh_process()) return;
  in_threads(8, [&](int thread) {
    const auto own_stream = device->make_stream();
    Case spec = busy_case();
    spec.seed = thread;
    Trial trial(*device, *own_stream, spec);
    trial.load(kIntegers);
    EXPECT_TRUE(trial.passes());
  });
}

using HostProcesses = OnBackend;
WAVEMM_INSTANTIATE(HostProcesses, kCpu | kOneSimulator);

TEST_P(HostProcesses, ParentChildAndGrandchildAllMultiply) {
  Trial trial = make_trial(busy_case());
  trial.load(kIntegers);
  const auto multiply = [&] { EXPECT_TRUE(trial.passes()); };
  multiply();
  Child child = Child::forked([&] {
    multiply();
    EXPECT_TRUE(Child::forked(multiply).succeeds());
  });
  multiply();
  EXPECT_TRUE(child.succeeds());
}

TEST_P(HostProcesses, ForkMayInterruptACallOnAnotherThread) {
  Trial trial = make_trial(busy_case());
  Trial background = make_trial(make_case(Family::f32, kOdd));
  trial.load(kIntegers);
  background.load(kIntegers);
  std::atomic<bool> running = false;
  std::jthread other([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      background.run();
      running = true;
    }
  });
  while (!running) std::this_thread::yield();
  for (int attempt = 0; attempt < sized(20, 5); ++attempt) {
    ASSERT_TRUE(Child::forked([&] { EXPECT_TRUE(trial.passes()); }).succeeds());
  }
  other.request_stop();
  other.join();
  EXPECT_TRUE(background.is_right());
}

using CpuProcesses = OnBackend;
WAVEMM_INSTANTIATE(CpuProcesses, kCpu);

/// While it lives, the process gets no new address space: no large buffer, and no thread.
class NoMoreAddressSpace {
 public:
  NoMoreAddressSpace() {
    getrlimit(RLIMIT_AS, &before_);
    const rlimit none{.rlim_cur = 0, .rlim_max = before_.rlim_max};
    EXPECT_EQ(setrlimit(RLIMIT_AS, &none), 0);
  }
  NoMoreAddressSpace(const NoMoreAddressSpace&) = delete;
  NoMoreAddressSpace& operator=(const NoMoreAddressSpace&) = delete;
  ~NoMoreAddressSpace() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

TEST_P(CpuProcesses, NoRoomForScratchIsSlowerButRight) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer cannot run under an address space limit";
#endif
  // Without these, freed memory would stay with the allocator, and serve as scratch.
  if (ran_in_a_fresh_process({{"MALLOC_MMAP_THRESHOLD_", "32768"}, {"MALLOC_ARENA_MAX", "1"}}))
    return;
  for (const Case& spec : vary(families({{267, 523, 1099}, kDeep}), {with_beta})) {
    Trial trial = make_trial(spec);
    trial.load(kIntegers);
    check(wavemm_prepare(&trial.problem, &trial.options));
    {
      const NoMoreAddressSpace limit;
      trial.run();
    }
    EXPECT_TRUE(trial.is_right());
  }
}

using GpuProcesses = OnBackend;
WAVEMM_INSTANTIATE(GpuProcesses, kCards);

TEST_P(GpuProcesses, AForkedChildGetsAnErrorFromTheGpuAndResultsFromTheCpu) {
  Trial trial = make_trial(busy_case());
  trial.load(kIntegers);
  ASSERT_TRUE(trial.passes());
  Child child = Child::forked([&] {
    for (const wavemm_backend asked : {backend(), wavemm_backend{WAVEMM_BACKEND_AUTO}}) {
      trial.options.backend = asked;
      EXPECT_NE(wavemm_matmul(&trial.problem, &trial.options), WAVEMM_SUCCESS);
      EXPECT_THAT(wavemm_last_error(), testing::HasSubstr("fork"));
    }
    const auto cpu = harness::open_device(devices(WAVEMM_BACKEND_CPU).at(0));
    const auto cpu_stream = cpu->make_stream();
    Trial on_cpu(*cpu, *cpu_stream, busy_case());
    on_cpu.options.backend = WAVEMM_BACKEND_AUTO;
    on_cpu.load(kIntegers);
    EXPECT_TRUE(on_cpu.passes());
  });
  EXPECT_TRUE(trial.passes());
  EXPECT_TRUE(child.succeeds());
}

/// Slow because nothing else can use the GPU meanwhile.
using SlowGpuProcesses = OnBackend;
WAVEMM_INSTANTIATE(SlowGpuProcesses, kCards);

/// Leaves between `room` and twice that free.
std::vector<harness::Buffer> nearly_all_memory(const harness::Device& device, std::size_t room) {
  const harness::Buffer spared = device.allocate(room);
  std::vector<harness::Buffer> taken;
  for (std::size_t bytes = device.info().memory_bytes; bytes >= room / 2;) {
    try {
      taken.push_back(device.allocate(bytes));
    } catch (const Error& error) {
      if (error.status() != WAVEMM_OUT_OF_MEMORY) throw;
      bytes /= 2;
    }
  }
  return taken;
}

TEST_P(SlowGpuProcesses, NoRoomForScratchIsSlowerButRight) {
  if (ran_in_a_fresh_process()) return;
  Trial trial = make_trial(make_case(Family::bf16, {8191, 1024, 8191}, {packed, with_beta}));
  trial.use_plan_with_scratch();
  const std::size_t scratch = trial.plans().at(0).workspace_bytes;
  ASSERT_GT(scratch, 0);
  trial.load(kIntegers);
  // What is left has room for kernels, but not for the scratch.
  const std::vector<harness::Buffer> taken = nearly_all_memory(*device, scratch / 4);
  EXPECT_TRUE(trial.is_refused(WAVEMM_OUT_OF_MEMORY, "memory"));
  trial.use_plan("");
  EXPECT_TRUE(trial.passes());
}

}  // namespace
}  // namespace wavemm::conformance
