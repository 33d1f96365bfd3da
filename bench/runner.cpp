#include "bench/runner.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/types.hpp"
#include "harness/reference.hpp"

namespace wavemm::bench {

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

Runner::Field Runner::enter(const Case& test) const {
  Field field;
  for (const auto& driver : drivers_) {
    field.emplace_back(*driver, Request{&test});
    if (driver->is_peer()) continue;
    for (const std::string& plan : test.plans)
      field.emplace_back(*driver, Request{&test, {}, plan});
  }
  return field;
}

void Runner::prepare_ahead(std::span<const Case> cases) {
  // The CPU compiles nothing, and --latency times a first call.
  if (device_->info().backend == WAVEMM_BACKEND_CPU || options_.latency || options_.list) return;
  Field field;
  for (const Case& test : cases) {
    for (Contestant& contestant : enter(test)) {
      if (contestant.driver->is_peer()) continue;
      contestant.attempt([&] {
        test.check_runnable();
        operands_.reserve(test);
        field.push_back(contestant);
      });
    }
  }
  // The memory has stopped moving. wavemm looks at where operands lie, but does not touch them.
  for (Contestant& contestant : field) {
    contestant.attempt([&] {
      operands_.reserve(*contestant.request.test);
      contestant.request.at = operands_.first_copy(*contestant.request.test);
    });
  }
  add_alternatives(field);
  // Neighbours tend to share a kernel, and all threads would wait for that one.
  std::ranges::shuffle(field, std::minstd_rand());
  prepare(field);
}

std::vector<Result> Runner::run(const Case& test) {
  Field field = enter(test);
  try {
    test.check_runnable();
    compete(test, field);
  } catch (const Error& error) {
    for (Contestant& contestant : field) contestant.retire(status_of(error), error.what());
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
  (options_.list ? operands_.reserve(test) : operands_.load(test));
  for (Contestant& contestant : field) {
    contestant.request.at = operands_.first_copy(test);
    if (!options_.latency) continue;
    contestant.attempt([&] {
      contestant.result.first_call_seconds = seconds_to_finish(
          *stream_, [&] { contestant.driver->call_unprepared(contestant.request); });
    });
  }
  add_alternatives(field);
  if (options_.list) {
    std::erase_if(field,
                  [](const Contestant& it) { return it.running() && !it.result.requested_plan; });
    return;
  }
  prepare(field);
  const bool verified = options_.verify || test.verify || options_.save_best;
  if (is_simulated(device_->info())) return simulate(field, verified);
  for (Contestant& contestant : field) contestant.attempt([&] { choose_finalists(contestant); });
  time(test, field);
  if (verified) verify(field);
  if (options_.save_best) save_best(field);
  if (!options_.latency) return;
  for (Contestant& contestant : field) {
    contestant.attempt([&] {
      contestant.result.host_seconds =
          host_seconds(*stream_, contestant.finalists[0].solution.call, operands_.copies());
    });
  }
}

void Runner::add_alternatives(Field& field) const {
  Field listed;
  for (Contestant& contestant : field) {
    const bool wanted = contestant.driver->is_peer() ? options_.all_solutions : options_.all_plans;
    if (contestant.request.plan || !(wanted || options_.list)) continue;
    contestant.attempt(
        [&] { std::ranges::move(contestant.alternatives(), std::back_inserter(listed)); });
  }
  field.insert(field.end(), listed.begin(), listed.end());
}

void Runner::prepare(Field& field) const {
  // In parallel, because preparing a plan may compile its kernels.
  harness::parallel_for(std::ssize(field), 1, [&](std::int64_t i, std::int64_t) {
    Contestant& contestant = field[i];
    contestant.attempt([&] {
      device_->make_current();
      contestant.prepare();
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
    contestant.result.solution_index = contestant.finalists[0].solution.index;
  }
}

void Runner::save_best(Field& field) {
  constexpr double kLeastGain = 1.01;
  const Result* usual = nullptr;
  Contestant* best = nullptr;
  for (Contestant& it : field) {
    if (it.driver->is_peer() || !it.running() || !it.result.timing) continue;
    if (!it.request.plan) usual = &it.result;
    if (best == nullptr || it.result.timing->seconds < best->result.timing->seconds) best = &it;
  }
  if (usual == nullptr || best->result.plan == usual->plan) return;
  const Timing &slow = *usual->timing, &fast = *best->result.timing;
  if (slow.seconds < fast.seconds * (kLeastGain + std::max(slow.spread, fast.spread) / 2)) return;
  best->attempt([&] {
    best->driver->save(best->request);
    best->result.saved = true;
  });
}

harness::Graph Runner::one_call(const Solution& solution) const {
  return [call = solution.call, at = operands_.copies().back()](harness::Stream&) { call(at); };
}

void Runner::simulate(Field& field, bool verified) {
  for (Contestant& contestant : field) {
    contestant.attempt([&] {
      const Solution& solution = contestant.candidates.front();
      contestant.result.plan = solution.plan;
      contestant.finalists = {{solution, {one_call(solution), 1}}};
      if (!verified) operands_.fetch_output_of(one_call(solution), contestant.overwrites_c());
    });
  }
  if (verified) verify(field);
}

void Runner::verify(Field& field) {
  if (std::ranges::none_of(field, &Contestant::running)) return;
  const harness::Reference reference(operands_.on_host(), device_->info());
  for (Contestant& contestant : field) {
    contestant.attempt([&] {
      // The graph that was timed, if it can be, so that a fault which needs calls back to back
      // shows.
      const auto& [solution, replay] = contestant.finalists[0];
      const bool from_c = contestant.overwrites_c();
      operands_.fetch_output_of(from_c ? one_call(solution) : replay.graph, from_c);
      harness::Verdict verdict = reference.check_other_outputs(operands_.on_host().fusion);
      if (verdict.ok()) verdict = reference.check(operands_.on_host().d);
      contestant.result.error = verdict.error;
      contestant.result.relative_error = reference.relative_error(operands_.on_host().d);
      if (!verdict.ok()) contestant.retire(Status::failed, verdict.message);
    });
  }
}

}  // namespace wavemm::bench
