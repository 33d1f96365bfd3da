#include "bench/timing/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

namespace wavemm::bench {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

Timing summarise(std::vector<double> samples) {
  std::ranges::sort(samples);
  const auto quantile = [&](double fraction) {
    const double place = fraction * static_cast<double>(samples.size() - 1);
    return std::lerp(samples[static_cast<std::size_t>(place)],
                     samples[static_cast<std::size_t>(std::ceil(place))], std::fmod(place, 1));
  };
  return {quantile(0.5), (quantile(0.75) - quantile(0.25)) / quantile(0.5)};
}

/// Who runs at a position of a round. The start rotates and the direction flips, so that no
/// contestant always has the same place or follows the same other.
std::int64_t whose_turn(std::int64_t round, std::int64_t position, std::int64_t count) {
  return (round + (round / 2 % 2 == 0 ? position : count - position)) % count;
}

}  // namespace

void remove_drift(std::vector<std::vector<double>>& samples) {
  std::vector<double> paces(samples.front().size(), 1);
  for (std::size_t round = 0; round < paces.size(); ++round) {
    for (const std::vector<double>& contestant : samples) {
      paces[round] *= std::pow(contestant[round], 1.0 / static_cast<double>(samples.size()));
    }
  }
  if (samples.size() == 1 || std::ranges::min(paces) <= 0) return;
  const double usual = summarise(paces).seconds;
  for (std::vector<double>& contestant : samples) {
    for (std::size_t round = 0; round < paces.size(); ++round)
      contestant[round] *= usual / paces[round];
  }
}

Replay make_replay(harness::Stream& stream, const Call& call, std::span<const Addresses> copies,
                   double seconds) {
  constexpr double kMaxGrowth = 4096;
  for (std::int64_t cycles = 1;;) {
    Replay replay{.calls = cycles * std::ssize(copies)};
    replay.graph = stream.capture([call, copies, cycles] {
      for (std::int64_t cycle = 0; cycle < cycles; ++cycle) {
        for (const Addresses& copy : copies) call(copy);
      }
    });
    const Timing timing = time_in_turn(stream, {&replay, 1}, {.warm_up = 1, .timed = 1})[0];
    replay.seconds = timing.seconds * static_cast<double>(replay.calls);
    if (!(seconds > 1.5 * replay.seconds)) return replay;
    const double growth = std::min(seconds / replay.seconds, kMaxGrowth);
    cycles = std::llround(static_cast<double>(cycles) * growth);
  }
}

std::vector<Timing> time_in_turn(harness::Stream& stream, std::span<const Replay> replays,
                                 Rounds rounds) {
  const std::int64_t count = std::ssize(replays);
  for (std::int64_t round = 0; round < rounds.warm_up; ++round) {
    for (const Replay& replay : replays) replay.graph(stream);
  }
  std::vector<std::int64_t> turns;
  std::vector<std::unique_ptr<harness::Event>> events;
  events.push_back(stream.record());
  for (std::int64_t round = 0; round < rounds.timed; ++round) {
    for (std::int64_t position = 0; position < count; ++position) {
      turns.push_back(whose_turn(round, position, count));
      replays[turns.back()].graph(stream);
      events.push_back(stream.record());
    }
  }
  stream.synchronize();

  std::vector<std::vector<double>> samples(count);
  for (std::size_t i = 0; i < turns.size(); ++i) {
    const auto calls = static_cast<double>(replays[turns[i]].calls);
    samples[turns[i]].push_back(events[i + 1]->seconds_since(*events[i]) / calls);
  }
  remove_drift(samples);
  std::vector<Timing> timings(count);
  std::ranges::transform(samples, timings.begin(), summarise);
  return timings;
}

std::vector<std::size_t> leaders(harness::Stream& stream, std::span<const Replay> replays) {
  constexpr std::size_t kMaxLeaders = 4;
  constexpr double kWithinReach = 1.08;
  const std::vector<Timing> heat = time_in_turn(stream, replays, {.warm_up = 0, .timed = 3});
  std::vector<std::size_t> ranking(replays.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::sort(ranking, {}, [&](std::size_t i) { return heat[i].seconds; });
  ranking.resize(std::min(ranking.size(), kMaxLeaders));
  const double reach = kWithinReach * heat[ranking[0]].seconds;
  std::erase_if(ranking, [&](std::size_t i) { return heat[i].seconds > reach; });
  return ranking;
}

double seconds_to_finish(harness::Stream& stream, const std::function<void()>& work) {
  const Clock::time_point start = Clock::now();
  work();
  stream.synchronize();
  return seconds_since(start);
}

double host_seconds(harness::Stream& stream, const Call& call, std::span<const Addresses> copies) {
  constexpr int kCallsPerBurst = 16;
  constexpr std::size_t kEnoughSamples = 1024;
  constexpr double kEnoughSeconds = 0.1;
  std::vector<double> samples;
  const Clock::time_point begin = Clock::now();
  do {
    for (int i = 0; i < kCallsPerBurst; ++i) {
      const Addresses& copy = copies[samples.size() % copies.size()];
      const Clock::time_point start = Clock::now();
      call(copy);
      samples.push_back(seconds_since(start));
    }
    stream.synchronize();
  } while (samples.size() < kEnoughSamples && seconds_since(begin) < kEnoughSeconds);
  return summarise(samples).seconds;
}

}  // namespace wavemm::bench
