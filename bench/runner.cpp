#include "bench/runner.hpp"

#include <algorithm>
#include <cmath>

#include "core/types.hpp"
#include "harness/reference.hpp"

namespace wavemm::bench {

struct Runner::Contestant {
  Contestant(Driver& its_driver, Request its_request)
      : driver(&its_driver),
        request(std::move(its_request)),
        result{.driver = driver->name(),
               .requested_plan = request.plan,
               .plan = request.plan.value_or("")} {}

  [[nodiscard]] bool running() const { return result.status == Status::ok; }

  void retire(Status status, const std::string& message) {
    if (!running()) return;
    result.status = status;
    result.message = message;
  }

  /// Takes a step, unless an earlier one went wrong.
  template <class Step>
  void attempt(const Step& step) {
    try {
      if (running()) step();
    } catch (const Error& error) {
      retire(status_of(error), error.what());
    }
  }

  Driver* driver;
  Request request;
  Result result;
  std::vector<Solution> candidates;
  struct Finalist {
    Solution solution;
    Replay replay;
  };
  /// All are timed in the contest itself, since a heat under other conditions may rank them
  /// wrongly. After it, the fastest alone is left.
  std::vector<Finalist> finalists;
};

namespace {

constexpr double kCandidateReplaySeconds = 1e-3;

Rounds rounds_for(std::span<const Replay> replays, const Case& test, int asked) {
  constexpr double kDefaultSeconds = 0.12;
  double seconds = 0;
  for (const Replay& replay : replays) seconds += replay.seconds;
  const double fitting = kDefaultSeconds * static_cast<double>(replays.size()) / seconds;
  const std::int64_t timed = asked != 0 ? asked : std::llround(std::clamp(fitting, 7.0, 200.0));
  const std::int64_t calls = std::ranges::min(replays, {}, &Replay::calls).calls;
  return {.warm_up = std::max(ceil_div(timed, 3), ceil_div(test.cold_iters, calls)),
          .timed = std::max(timed, ceil_div(test.iters, calls))};
}

}  // namespace

Runner::Runner(const harness::Device& device, harness::Stream& stream,
               std::vector<std::unique_ptr<Driver>> drivers, const RunOptions& options)
    : device_(&device),
      stream_(&stream),
      drivers_(std::move(drivers)),
      options_(options),
      operands_(device, stream) {}

std::vector<Result> Runner::run(const Case& test) {
  Field field;
  for (const auto& driver : drivers_) {
    field.emplace_back(*driver, Request{&test});
    if (driver->is_peer()) continue;
    for (const std::string& plan : test.plans)
      field.emplace_back(*driver, Request{&test, {}, plan});
  }
  try {
    if (!test.fault.empty()) throw Error(WAVEMM_INVALID_ARGUMENT, test.fault);
    compete(test, field);
  } catch (const std::exception& error) {
    for (Contestant& contestant : field) contestant.retire(Status::failed, error.what());
  }

  std::optional<double> peer_seconds;
  for (const Contestant& contestant : field) {
    if (!contestant.driver->is_peer() || !contestant.result.timing) continue;
    peer_seconds = std::min(contestant.result.timing->seconds, peer_seconds.value_or(INFINITY));
  }
  std::vector<Result> results;
  for (const Contestant& contestant : field) {
    Result& result = results.emplace_back(contestant.result);
    if (peer_seconds && result.timing && contestant.running() && !contestant.driver->is_peer()) {
      result.ratio = *peer_seconds / result.timing->seconds;
    }
  }
  return results;
}

void Runner::compete(const Case& test, Field& field) {
  operands_.load(test);
  for (Contestant& contestant : field) {
    contestant.request.at = operands_.copies().front();
    if (!options_.latency) continue;
    contestant.attempt([&] {
      contestant.result.first_call_seconds = seconds_to_finish(
          *stream_, [&] { contestant.driver->call_unprepared(contestant.request); });
    });
  }
  if (options_.all_plans) add_listed_plans(field);
  prepare(field);
  if (is_simulated(device_->info())) return simulate(field);
  for (Contestant& contestant : field) contestant.attempt([&] { choose_finalists(contestant); });
  time(test, field);
  if (options_.verify) verify(field);
  if (!options_.latency) return;
  for (Contestant& contestant : field) {
    contestant.attempt([&] {
      contestant.result.host_seconds =
          host_seconds(*stream_, contestant.finalists[0].solution.call, operands_.copies());
    });
  }
}

void Runner::add_listed_plans(Field& field) {
  Field listed;
  for (Contestant& contestant : field) {
    if (contestant.request.plan) continue;
    contestant.attempt([&] {
      Request request = contestant.request;
      for (const std::string& plan : contestant.driver->plans(contestant.request)) {
        request.plan = plan;
        listed.emplace_back(*contestant.driver, request);
      }
    });
  }
  field.insert(field.end(), listed.begin(), listed.end());
}

void Runner::prepare(Field& field) const {
  // In parallel, because preparing a plan may compile its kernels.
  harness::parallel_for(std::ssize(field), 1, [&](std::int64_t i, std::int64_t) {
    Contestant& contestant = field[i];
    contestant.attempt([&] {
      device_->make_current();
      contestant.candidates = contestant.driver->prepare(contestant.request);
    });
  });
}

void Runner::choose_finalists(Contestant& contestant) const {
  // A peer may offer a candidate that it then cannot run.
  std::vector<Solution> working;
  std::vector<Replay> replays;
  for (const Solution& candidate : contestant.candidates) {
    try {
      if (working.empty()) contestant.result.plan = candidate.plan;
      candidate.call(contestant.request.at);
      stream_->synchronize();
      if (contestant.candidates.size() > 1) {
        replays.push_back(
            make_replay(*stream_, candidate.call, operands_.copies(), kCandidateReplaySeconds));
      }
      working.push_back(candidate);
    } catch (const Error&) {
      if (working.empty() && &candidate == &contestant.candidates.back()) throw;
    }
  }
  for (const std::size_t i :
       working.size() > 1 ? leaders(*stream_, replays) : std::vector<std::size_t>{0}) {
    contestant.finalists.push_back(
        {working[i],
         make_replay(*stream_, working[i].call, operands_.copies(), options_.replay_ms * 1e-3)});
  }
}

void Runner::time(const Case& test, Field& field) const {
  std::vector<Replay> replays;
  for (const Contestant& contestant : field) {
    if (!contestant.running()) continue;
    for (const auto& finalist : contestant.finalists) replays.push_back(finalist.replay);
  }
  if (replays.empty()) return;
  const std::vector<Timing> timings =
      time_in_turn(*stream_, replays, rounds_for(replays, test, options_.rounds));
  std::span<const Timing> rest = timings;
  for (Contestant& contestant : field) {
    if (!contestant.running()) continue;
    const auto own = rest.first(contestant.finalists.size());
    rest = rest.subspan(own.size());
    const auto best = std::ranges::min_element(own, {}, &Timing::seconds);
    contestant.finalists = {contestant.finalists[best - own.begin()]};
    contestant.result.timing = *best;
    contestant.result.plan = contestant.finalists[0].solution.plan;
  }
}

void Runner::simulate(Field& field) {
  for (Contestant& contestant : field) {
    contestant.attempt([&] {
      const Solution& solution = contestant.candidates.front();
      contestant.result.plan = solution.plan;
      const auto one_call = [&](harness::Stream&) { solution.call(operands_.copies().back()); };
      contestant.finalists = {{solution, {one_call, 1}}};
      if (!options_.verify) operands_.fetch_output_of(one_call);
    });
  }
  if (options_.verify) verify(field);
}

void Runner::verify(Field& field) {
  if (std::ranges::none_of(field, &Contestant::running)) return;
  const harness::Reference reference(operands_.on_host(), device_->info());
  for (Contestant& contestant : field) {
    contestant.attempt([&] {
      // The graph that was timed, so that a fault which needs calls back to back shows too.
      operands_.fetch_output_of(contestant.finalists[0].replay.graph);
      const harness::Verdict verdict = reference.check(operands_.on_host().d);
      contestant.result.error = verdict.error;
      if (!verdict.ok()) contestant.retire(Status::failed, verdict.message);
    });
  }
}

}  // namespace wavemm::bench
