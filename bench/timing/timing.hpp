// Times contestants in turn, so that a device whose speed drifts treats them all alike.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "bench/call.hpp"
#include "harness/device.hpp"

namespace wavemm::bench {

/// A contestant's calls, as a graph that makes whole cycles through the copies of the operands.
struct Replay {
  harness::Graph graph;
  std::int64_t calls = 0;
  double seconds = 0;  ///< A rough length.
};

/// A replay that lasts about `seconds`, or one cycle if that is longer. It refers to `copies`.
Replay make_replay(harness::Stream& stream, const Call& call, std::span<const Addresses> copies,
                   double seconds);

struct Rounds {
  std::int64_t warm_up, timed;
};

struct Timing {
  double seconds;  ///< The median, for one call.
  double spread;   ///< The interquartile range over the median.
};

/// Scales each round of samples[contestant][round] to the pace of the median round. A card at its
/// power limit swings by a tenth between rounds, and the contestants' plain medians can then fall
/// on different sides of a swing.
void remove_drift(std::vector<std::vector<double>>& samples);

/// Runs each replay once a round, in an order that changes, with no pause until the end.
std::vector<Timing> time_in_turn(harness::Stream& stream, std::span<const Replay> replays,
                                 Rounds rounds);

/// The indices of the few replays that a short heat cannot tell from the fastest.
std::vector<std::size_t> leaders(harness::Stream& stream, std::span<const Replay> replays);

/// By the host's clock, from before `work` until the stream is idle.
double seconds_to_finish(harness::Stream& stream, const std::function<void()>& work);

/// The median time that a call keeps the host, while the stream's queue has room.
double host_seconds(harness::Stream& stream, const Call& call, std::span<const Addresses> copies);

}  // namespace wavemm::bench
