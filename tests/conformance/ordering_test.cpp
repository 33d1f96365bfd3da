// Calls that follow or overlap one another: repeats, chains, streams, threads and graphs.
#include <array>

#include "tests/conformance/accumulation.hpp"
#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using Ordering = OnBackend;
WAVEMM_INSTANTIATE_SPARING(Ordering, kHardware | kOpencl);

TEST_P(Ordering, EveryRunGivesTheSameBits) {
  Trial trial = make_trial(make_case(Family::f16_to_f32, kDeep));
  trial.use_plan_with_scratch();
  trial.load(kRandom);
  for (int repeat = 0; repeat < sized(1000, 10); ++repeat) ASSERT_TRUE(trial.passes());
  EXPECT_EQ(trial.distinct_results(), 1);
}

TEST_P(Ordering, EveryRunOfManyTilesGivesTheSameBits) {
  for (Trial& trial : make_trials(families({sized<Shape>({523, 523, 267}, kOdd)}))) {
    trial.load(kRandom);
    for (int repeat = 0; repeat < sized(10, 2); ++repeat) ASSERT_TRUE(trial.passes());
    EXPECT_EQ(trial.distinct_results(), 1);
  }
}

/// B moves the columns of A along, by over half their number for each of `steps`.
Values rotation(int steps) {
  return {harness::Distribution::small_integers, true, [=](const harness::Product& p) {
            const std::int64_t n = p.b.cols;
            const std::int64_t shift = steps * (n / 2 + 1);
            assign(p.b, [=](auto row, auto col) { return (row + shift) % n == col ? 1 : 0; });
          }};
}

// Two buffers take turns, so each call reads what the last one wrote and overwrites what it read.
TEST_P(Ordering, AChainOfCallsNeedsNoSynchronisation) {
  const int steps = sized(11, 3);
  Cases cases{make_case(Family::f32, {72, 264, 264})};
  const std::vector<Shape> shapes{{24, 1032, 1032}, {1096, 264, 264}, {75, 523, 523}};
  for (const Shape& shape : sized(shapes, {shapes.back()})) {
    cases.push_back(make_case(Family::bf16, shape, {packed}));
    cases.push_back(make_case(Family::f16, shape, {packed}));
  }
  std::deque<Trial> wholes = make_trials(cases);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    Trial& whole = wholes[i];
    Trial step = make_trial(cases[i]);
    whole.load(rotation(steps));
    step.load(rotation(1));
    const std::array buffers{whole.problem.d, step.problem.d};
    for (const bool with_scratch : {false, true}) {
      if (with_scratch) step.use_plan_with_scratch();
      const auto queue_chain = [&] {
        for (int done = 0; done < steps; ++done) {
          const wavemm_matrix from = done == 0 ? whole.problem.a : buffers[(done + 1) % 2];
          const wavemm_problem problem = wavemm_product(from, step.problem.b, buffers[done % 2]);
          check(matmul(problem, step.options));
        }
      };
      whole.reset();
      queue_chain();
      EXPECT_TRUE(whole.is_right());
      // A graph leaves no time between the calls, however slow the host is.
      whole.reset();
      const harness::Graph graph = stream->capture(queue_chain);
      graph(*stream);
      EXPECT_TRUE(whole.is_right()) << "in a graph";
    }
  }
}

TEST_P(Ordering, ThousandsOfCallsOverlapOnTwoStreams) {
  const int calls = sized(1000, 5);
  const auto second_stream = device->make_stream();
  Accumulation first(*device, *stream, calls);
  Accumulation second(*device, *second_stream, calls, unaligned);
  for (int call = 0; call < calls; ++call) {
    first.run();
    second.run();
  }
  EXPECT_TRUE(first.is_right());
  EXPECT_TRUE(second.is_right());
}

TEST_P(Ordering, ThreadsMayShareAStream) {
  constexpr int kThreads = 4;
  const int calls = sized(100, 5);
  std::deque<Accumulation> sums;
  for (int i = 0; i < kThreads; ++i) sums.emplace_back(*device, *stream, calls, unaligned);
  in_threads(kThreads, [&](int thread) { sums[thread].run(calls); });
  for (Accumulation& sum : sums) EXPECT_TRUE(sum.is_right());
}

TEST_P(Ordering, ManyThreadsGetTheSerialResults) {
  const Cases cases = vary(families({kDeep, kOdd}), {with_beta});
  std::vector<std::unique_ptr<harness::Stream>> streams;
  std::deque<Trial> trials;
  for (const Case& spec : cases) {
    Trial& trial = trials.emplace_back(*device, *streams.emplace_back(device->make_stream()), spec);
    trial.load(kRandom);
    ASSERT_TRUE(trial.passes());
  }
  in_threads(static_cast<int>(trials.size()), [&](int thread) {
    for (int repeat = 0; repeat < sized(20, 1); ++repeat) ASSERT_TRUE(trials[thread].passes());
    EXPECT_EQ(trials[thread].distinct_results(), 1);
  });
}

// Both are captured on one stream, and that stream goes on to calls that need more scratch.
TEST_P(Ordering, EachGraphOwnsItsScratch) {
  constexpr int kCallsInAGraph = 5;
  const int replays = sized(20, 2);
  const std::array streams{device->make_stream(), device->make_stream()};
  std::deque<Accumulation> sums;
  std::vector<harness::Graph> graphs;
  for (const auto& own : streams) {
    Accumulation& sum = sums.emplace_back(*device, *own, kCallsInAGraph * replays, unaligned);
    sum.options.stream = stream->handle();
    graphs.push_back(stream->capture([&sum] { sum.run(kCallsInAGraph); }));
  }
  Accumulation eager(*device, *stream, replays, both(unaligned, [](Case& c) { c.shape.m *= 3; }));
  for (int replay = 0; replay < replays; ++replay) {
    for (std::size_t i = 0; i < graphs.size(); ++i) graphs[i](*streams[i]);
    eager.run();
  }
  for (Accumulation& sum : sums) EXPECT_TRUE(sum.is_right());
  EXPECT_TRUE(eager.is_right());
}

}  // namespace
}  // namespace wavemm::conformance
