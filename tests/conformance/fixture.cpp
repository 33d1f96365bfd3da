#include "tests/conformance/fixture.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <latch>
#include <random>
#include <thread>

#include "core/environment.hpp"
#include "core/types.hpp"
#include "harness/backends.hpp"
#include "harness/simulated_device.hpp"

namespace wavemm::conformance {
namespace {

constexpr int kMostFailuresShown = 8;
constexpr double kLargestTile = 128 * 256;

std::vector<std::string> default_plan(const Trial&) { return {""}; }

bool is_small(const PlanInfo& plan) {
  return plan.text.starts_with("kernel=tiny") || plan.text.starts_with("kernel=thin");
}

bool gathers(const PlanInfo& plan) { return plan.text.find("gather=1") != std::string::npos; }

/// Most cases would give tiny or thin a kernel of their own to compile. So the simulator leaves
/// those two to their own tests and to WAVEMM_TEST_KERNEL.
std::vector<PlanInfo> affordable(const Trial& trial, std::vector<PlanInfo> plans) {
  if (trial.options.backend == WAVEMM_BACKEND_SIM && !std::ranges::all_of(plans, is_small))
    std::erase_if(plans, is_small);
  return plans;
}

/// Small problems tend to go to tiny or thin, or else to be gathered, which would leave a GPU's
/// other kernels, packing and wide loads untried.
std::vector<std::string> default_plan_and_other_loads(const Trial& trial) {
  const std::vector<PlanInfo> listed = trial.plans();
  if (listed.empty()) return {""};
  std::vector<PlanInfo> plans = affordable(trial, listed);
  std::vector<std::string> texts{plans[0].text == listed[0].text ? "" : plans[0].text};
  for (const auto is_of_kind : {is_small, gathers}) {
    const bool leads = !plans.empty() && is_of_kind(plans[0]);
    std::erase_if(plans, is_of_kind);
    if (leads && !plans.empty()) texts.push_back(plans[0].text);
  }
  return texts;
}

std::vector<std::string> every_plan(const Trial& trial) {
  std::vector<std::string> texts;
  for (const PlanInfo& plan : affordable(trial, trial.plans())) texts.push_back(plan.text);
  EXPECT_FALSE(texts.empty());
  return texts;
}

}  // namespace

void OnBackend::SetUp() {
  if (simulated()) {
    device = harness::open_simulated_device(GetParam().arch);
  } else {
    DeviceInfo info;
    try {
      info = devices(backend()).at(0);
    } catch (const Error& error) {
      const bool required =
          backend() == WAVEMM_BACKEND_OPENCL && environment("WAVEMM_REQUIRE_OPENCL") == "1";
      if (error.status() != WAVEMM_UNAVAILABLE || required) throw;
      GTEST_SKIP() << error.what();
    }
    device = GetParam().host_memory ? harness::open_cpu_device(info) : harness::open_device(info);
  }
  stream = device->make_stream();
}

void OnBackend::expect_right(const Cases& cases, const std::vector<Values>& values) {
  expect_plans_right(cases, default_plan_and_other_loads, values);
}

void OnBackend::expect_every_plan_right(const Cases& cases, const std::vector<Values>& values) {
  expect_plans_right(cases, every_plan, values);
}

void OnBackend::expect_right_with_no_scratch(const Cases& cases,
                                             const std::vector<Values>& values) {
  const harness::Buffer workspace = device->allocate(1);
  const auto frugal_plan = [&](const Trial& trial) -> std::vector<std::string> {
    wavemm_options options = trial.options;
    options.workspace = workspace.get();
    std::vector<PlanInfo> plans;
    check(list_plans(trial.problem, options, plans));
    EXPECT_EQ(plans.at(0).workspace_bytes, 0);
    return {plans[0].text};
  };
  expect_plans_right(cases, frugal_plan, values);
}

void OnBackend::expect_plans_right(const Cases& cases, const PlansOf& plans_of,
                                   const std::vector<Values>& values) {
  ASSERT_FALSE(cases.empty());
  std::deque<Trial> trials;
  Sample sample(GetParam());
  for (const Case& spec : sample.in_order(cases)) {
    const Trial& trial = trials.emplace_back(*device, *stream, spec);
    if (!sample.takes(spec, values.size() * plans_of(trial).size())) trials.pop_back();
  }
  prepare(trials, plans_of);

  int failures = 0;
  for (; !trials.empty(); trials.pop_front()) {
    Trial& trial = trials.front();
    const std::vector<std::string> plans = plans_of(trial);
    for (const Values& inputs : values) {
      trial.load(inputs);
      for (const std::string& plan : plans) {
        trial.use_plan(plan);
        const testing::AssertionResult right = trial.passes();
        if (right) continue;
        ADD_FAILURE() << right.message();
        if (++failures == kMostFailuresShown) return;
      }
      EXPECT_TRUE(trial.inputs_are_unchanged());
    }
  }
}

std::deque<Trial> OnBackend::make_trials(const Cases& cases) const {
  std::deque<Trial> trials;
  for (const Case& spec : cases) trials.emplace_back(*device, *stream, spec);
  prepare(trials, default_plan);
  return trials;
}

void OnBackend::prepare(const std::deque<Trial>& trials, const PlansOf& plans_of) const {
  if (backend() == WAVEMM_BACKEND_CPU) return;
  std::vector<std::pair<const Trial*, std::string>> jobs;
  for (const Trial& trial : trials) {
    for (const std::string& plan : plans_of(trial)) jobs.emplace_back(&trial, plan);
  }
  // Neighbours tend to share a kernel, and a thread that wants one being compiled only waits.
  std::ranges::shuffle(jobs, std::mt19937(1));
  const auto threads = std::min<std::size_t>(jobs.size(), 4 * std::thread::hardware_concurrency());
  std::atomic<std::size_t> next = 0;
  in_threads(static_cast<int>(threads), [&](int) {
    for (std::size_t job = next++; job < jobs.size(); job = next++) {
      const auto& [trial, plan] = jobs[job];
      wavemm_options options = trial->options;
      options.plan = plan.empty() ? nullptr : plan.c_str();
      with_kernel_under_test(wavemm_prepare, trial->problem, options);
    }
  });
}

void OnBackend::in_threads(int count, const std::function<void(int)>& body) const {
  std::latch start(count);
  std::vector<std::future<void>> threads(count);
  for (int index = 0; index < count; ++index) {
    threads[index] = std::async(std::launch::async, [&, index] {
      start.arrive_and_wait();
      device->make_current();
      body(index);
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

Shape OnBackend::filling_the_device(double waves, std::int64_t k) const {
  const auto side = std::llround(std::sqrt(waves * sized(device->info().units, 1) * kLargestTile));
  const std::int64_t aligned = round_up(side, 64) + 24;
  return {aligned, aligned, k};
}

}  // namespace wavemm::conformance
