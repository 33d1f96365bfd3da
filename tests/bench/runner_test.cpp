// The runner, with drivers that misbehave on purpose and a clock that only their calls advance.
#include "bench/runner.hpp"

#include <gmock/gmock.h>

#include <map>

#include "bench/output/summary.hpp"

namespace wavemm::bench {
namespace {

using testing::HasSubstr;

class ScriptedStream final : public harness::Stream {
 public:
  explicit ScriptedStream(const harness::Device& device) : real_(device.make_stream()) {}

  [[nodiscard]] void* handle() const override { return nullptr; }
  void copy(void* to, const void* from, std::size_t size) override { real_->copy(to, from, size); }
  void fill(void* to, std::uint8_t byte, std::size_t size) override { real_->fill(to, byte, size); }
  void synchronize() override {}
  [[nodiscard]] harness::Graph capture(std::function<void()> work) override {
    return real_->capture(work);
  }
  [[nodiscard]] std::unique_ptr<harness::Event> record() override {
    return std::make_unique<Moment>(now);
  }

  double now = 0;

 private:
  struct Moment final : harness::Event {
    explicit Moment(double time) : seconds(time) {}
    [[nodiscard]] double seconds_since(const Event& earlier) const override {
      return seconds - dynamic_cast<const Moment&>(earlier).seconds;
    }
    double seconds;
  };

  std::unique_ptr<Stream> real_;
};

class ScriptedDriver final : public Driver {
 public:
  ScriptedDriver(bool peer, std::vector<Solution> solutions)
      : peer_(peer), solutions_(std::move(solutions)) {}

  [[nodiscard]] std::string name() const override { return peer_ ? "peer" : "ours"; }
  [[nodiscard]] bool is_peer() const override { return peer_; }
  void call_unprepared(const Request& request) override { solutions_.front().call(request.at); }
  [[nodiscard]] std::vector<Solution> prepare(const Request&) override { return solutions_; }

 private:
  bool peer_;
  std::vector<Solution> solutions_;
};

class Contest : public testing::Test {
 protected:
  /// A solution that takes `microseconds` and multiplies with the given alpha, where 1 is right.
  Solution taking(double microseconds, std::optional<double> alpha = 1) {
    const auto call = [=, this](const Addresses& at) {
      stream.now += microseconds * 1e-6;
      ++calls_by_output[at.d];
      if (!alpha) return;
      wavemm_problem problem = placed(test.product, at).api();
      problem.alpha = *alpha;
      check(wavemm_matmul(&problem, nullptr));
    };
    return {std::to_string(static_cast<int>(microseconds)), call};
  }

  std::vector<Result> run(std::vector<Solution> ours, std::vector<Solution> peers) {
    std::vector<std::unique_ptr<Driver>> drivers;
    drivers.push_back(std::make_unique<ScriptedDriver>(false, std::move(ours)));
    drivers.push_back(std::make_unique<ScriptedDriver>(true, std::move(peers)));
    return Runner(*device, stream, std::move(drivers), {.verify = true, .rounds = 3}).run(test);
  }

  std::unique_ptr<harness::Device> device = harness::open_device(devices(WAVEMM_BACKEND_CPU)[0]);
  ScriptedStream stream{*device};
  Case test = make_case({{"m", {"8"}}, {"n", {"8"}}, {"k", {"8"}}}, "test");
  std::map<void*, int> calls_by_output;
};

TEST_F(Contest, ThePeersFastestWorkingCandidateSetsTheRatio) {
  const Solution broken{"broken", [](auto) { throw Error(WAVEMM_DEVICE_ERROR, "no"); }};
  const auto results = run({taking(200)}, {taking(900), broken, taking(310), taking(300), broken});
  EXPECT_EQ(results[1].status, Status::ok);
  EXPECT_EQ(results[1].plan, "300");
  EXPECT_EQ(results[1].ratio, std::nullopt);
  EXPECT_THAT(results[0].ratio, testing::Optional(testing::DoubleNear(1.5, 1e-9)));
  EXPECT_NEAR(results[0].timing.value_or(Timing{}).seconds, 200e-6, 1e-12);
}

TEST_F(Contest, ASolutionIndexPicksUnlessItIsFromAnotherLibrarysLog) {
  std::vector<Solution> peers{taking(300), taking(900)};
  peers[1].index = 7;
  test.tuning.solution_index = 7;
  EXPECT_EQ(run({taking(200)}, peers)[1].plan, "900");
  test.tuning.solution_index = 8;
  EXPECT_THAT(run({taking(200)}, peers)[1].message, HasSubstr("no solution 8"));
  test.tuning.solution_index = 7;
  test.dialect = Dialect::hipblaslt;
  EXPECT_EQ(run({taking(200)}, peers)[1].plan, "300");
}

TEST_F(Contest, AWrongResultFailsAndGetsNoRatio) {
  const auto results = run({taking(200, 1.001)}, {taking(300)});
  EXPECT_EQ(results[0].status, Status::failed);
  EXPECT_GT(results[0].error, 1);
  EXPECT_EQ(results[0].ratio, std::nullopt);
  EXPECT_EQ(results[1].status, Status::ok);
}

TEST_F(Contest, NobodyPassesOnAnothersOutput) {
  const auto results = run({taking(200)}, {taking(300, std::nullopt)});
  EXPECT_EQ(results[0].status, Status::ok);
  EXPECT_THAT(results[1].message, HasSubstr("nan"));
}

TEST_F(Contest, RotationFillsItsBudgetWhateverItersSays) {
  test = make_case(
      {{"m", {"64"}}, {"n", {"64"}}, {"k", {"32"}}, {"rotating", {"1"}}, {"iters", {"2"}}}, "test");
  EXPECT_EQ(run({taking(200)}, {taking(300)})[0].status, Status::ok);
  EXPECT_EQ(calls_by_output.size(), (1 << 20) / ((64 * 32 * 2 + 64 * 64) * sizeof(float)));
}

TEST_F(Contest, ItersAndColdItersAreMinimums) {
  test.iters = 700;
  test.cold_iters = 300;
  run({taking(1000)}, {taking(1000)});
  EXPECT_GE(calls_by_output.begin()->second, 2 * (700 + 300));
}

TEST_F(Contest, ADeviceThatSlowsTreatsEqualsAlike) {
  // By the end it is 40% slower, so timing one after the other would be 20% unfair.
  const Replay heating{[&](harness::Stream&) { stream.now += 1 + stream.now / 400; }, 1};
  const auto timings = time_in_turn(stream, std::vector(4, heating), {.warm_up = 2, .timed = 32});
  for (const Timing& timing : timings) EXPECT_NEAR(timing.seconds / timings[0].seconds, 1, 0.005);
  EXPECT_GT(1 + stream.now / 400, 1.4) << "the device did not slow";
  EXPECT_LT(timings[0].spread, 0.01);
}

TEST(Drift, MediansOnTwoSidesOfASwingStillGiveTheTrueRatio) {
  // The second takes twice as long, and the card slows by a fifth in the middle of round 2.
  std::vector<std::vector<double>> samples{{10, 10, 10, 12, 12}, {20, 20, 24, 24, 24}};
  remove_drift(samples);
  for (auto& contestant : samples) std::ranges::sort(contestant);
  EXPECT_NEAR(samples[1][2] / samples[0][2], 2, 1e-12);
}

TEST_F(Contest, TheSummaryHasEachFamilysGeometricMeanAndWorstCase) {
  Summary summary(device->info());
  for (const auto& [name, peer] : {std::pair{"a/good", 800}, {"a/poor", 50}, {"b/only", 300}}) {
    test.name = name;
    test.calls = peer;
    summary.note(test, run({taking(100)}, {taking(peer)}));
  }
  EXPECT_THAT(summary.text(), HasSubstr("2.000  a/poor (ratio 0.500)"));
  EXPECT_THAT(summary.text(), HasSubstr("3.000  b/only (ratio 3.000)"));
  EXPECT_THAT(summary.text(), HasSubstr("Of 3 cases with a peer, 2 (66.7%) reach 0.9x its speed, "
                                        "and 1 are under 0.7x.\n  0.500  a/poor\n"));
  EXPECT_THAT(summary.text(), HasSubstr("peer: 732.500 ms for 1150 of 1150 calls"));
}

}  // namespace
}  // namespace wavemm::bench
