#include "staging/staging.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cstring>
#include <limits>
#include <numeric>

#include "cpu/device.hpp"
#include "tests/cpu/trial.hpp"

namespace wavemm::staging {
namespace {

using cpu::Case, cpu::Order, cpu::Trial;
using Element = harness::Type;

constexpr Limits kTight{.device_bytes = 1 << 16, .slot_bytes = 1 << 9};

void multiply_on_cpu(const Problem& problem) {
  cpu::device().run(problem, cpu::device().plans(problem).front(), {});
}

/// Does each piece of work as late or as early as a device might, so a missing wait spoils D.
class Pretender final : public Remote {
 public:
  void use(const std::function<void()>& work) override {
    pending_ = {};
    work();
    for (const auto& left : pending_) EXPECT_FALSE(left);
  }

  void resize(int area, std::size_t bytes) override {
    areas_.at(area).clear();
    if (held() + bytes > room) fail(WAVEMM_OUT_OF_MEMORY, "full");
    areas_.at(area).assign(bytes, std::byte{0xff});
    most_held = std::max(most_held, held());
  }
  [[nodiscard]] std::size_t size_of(int area) const override { return areas_.at(area).size(); }
  [[nodiscard]] Operand operand_in(int area) const override { return {areas_.at(area).data()}; }

  [[nodiscard]] std::byte* slot(int slot) const override { return slots_.at(slot).data(); }
  void upload(int from, int area, std::size_t offset, std::size_t bytes) override {
    check_copy(area, offset, bytes);
    uploaded += bytes;
    start(from, copies_early,
          [=, this] { std::memcpy(&areas_.at(area)[offset], slot(from), bytes); });
  }
  void download(int to, int area, std::size_t offset, std::size_t bytes) override {
    check_copy(area, offset, bytes);
    start(to, copies_early, [=, this] { std::memcpy(slot(to), &areas_.at(area)[offset], bytes); });
  }
  void await_slot(int slot) override {
    if (--waits_to_failure == 0) fail(WAVEMM_DEVICE_ERROR, "lost");
    if (const auto work = std::exchange(pending_.at(slot), nullptr)) work();
  }

  void multiply(const Problem& problem, const Plan* /*plan*/) override {
    start(kSlots, !copies_early, [=] { multiply_on_cpu(problem); });
  }
  void await_product() override { await_slot(kSlots); }

  bool copies_early = false;  ///< And products late, or else the other way.
  std::size_t room = std::numeric_limits<std::size_t>::max(), most_held = 0, uploaded = 0;
  int waits_to_failure = -1;

 private:
  [[nodiscard]] std::size_t held() const {
    return std::accumulate(areas_.begin(), areas_.end(), std::size_t{0},
                           [](std::size_t sum, const auto& area) { return sum + area.size(); });
  }

  void check_copy(int area, std::size_t offset, std::size_t bytes) const {
    if (bytes > kTight.slot_bytes || offset + bytes > size_of(area))
      throw std::out_of_range("copy");
  }

  void start(int lane, bool at_once, const std::function<void()>& work) {
    EXPECT_FALSE(pending_.at(lane));
    if (at_once) work();
    pending_.at(lane) = at_once ? [] {} : work;
  }

  mutable std::array<std::vector<std::byte>, kAreas> areas_;
  mutable std::array<std::array<std::byte, kTight.slot_bytes>, kSlots> slots_{};
  std::array<std::function<void()>, kSlots + 1> pending_;
};

testing::AssertionResult is_exact(const harness::Reference& reference, const Trial& trial) {
  const harness::Verdict verdict = reference.check_exact(trial.product.d);
  return testing::AssertionResult(verdict.ok())
         << verdict.message << ' ' << to_string(trial.problem());
}

TEST(Staging, AnyProblemRunsWithinTheLimit) {
  for (Case spec :
       {Case{67, 151, 90}, Case{3, 5, 7, 41}, Case{1, 700, 3}, Case{9, 8, 500, 2}, Case{5, 6, 0}}) {
    for (const auto& [input, output] : {std::pair{Element::f32, Element::f32},
                                        {Element::bf16, Element::f16},
                                        {Element::c64, Element::c64}}) {
      for (int orders = 0; orders < 27; orders += 2) {
        spec.input = input;
        spec.output = output;
        spec.a = static_cast<Order>(orders % 3);
        spec.b = static_cast<Order>(orders / 3 % 3);
        spec.d = static_cast<Order>(orders / 9);
        spec.alpha = 2;
        spec.beta = orders % 4;
        spec.conjugates_b = orders % 8 == 0;
        const Trial trial(spec, harness::Distribution::small_integers);
        const harness::Reference reference(trial.product, 0);
        Pretender remote;
        remote.copies_early = orders % 4 == 0;
        Staging(cpu::machine(), trial.problem()).run(remote, kTight, nullptr);
        ASSERT_TRUE(is_exact(reference, trial));
        EXPECT_LE(remote.most_held, kTight.device_bytes);
      }
    }
  }
}

TEST(Staging, WithRoomForBEachInputTravelsOnce) {
  const Trial trial({.m = 1500, .n = 20, .k = 30, .beta = 1},
                    harness::Distribution::small_integers);
  Pretender remote;
  Staging(cpu::machine(), trial.problem()).run(remote, kTight, nullptr);
  EXPECT_EQ(remote.uploaded, (1500 + 20) * 30 * sizeof(float));
}

TEST(Staging, AFullerDeviceGetsSmallerPanelsOrARefusal) {
  Trial trial({.m = 67, .n = 151, .k = 90, .beta = 2}, harness::Distribution::small_integers);
  const harness::Reference reference(trial.product, 0);
  const std::vector<std::byte> before = trial.result();
  Pretender remote;
  remote.room = 1000;
  EXPECT_THAT([&] { Staging(cpu::machine(), trial.problem()).run(remote, kTight, nullptr); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("no room")));
  EXPECT_EQ(trial.result(), before);
  remote.room = kTight.device_bytes / 7;
  Staging(cpu::machine(), trial.problem()).run(remote, kTight, nullptr);
  EXPECT_TRUE(is_exact(reference, trial));
}

TEST(Staging, AfterAFailureAtAnyMomentTheRestAppliesBetaOnce) {
  Trial trial({.m = 41, .n = 67, .k = 150, .batches = 2, .beta = 2},
              harness::Distribution::small_integers);
  const harness::Reference reference(trial.product, 0);
  int failures_midway = 0;
  for (int waits = 1;; waits += 7) {
    trial.reset();
    const std::vector<std::byte> before = trial.result();
    Pretender remote;
    remote.waits_to_failure = waits;
    Staging staging(cpu::machine(), trial.problem());
    try {
      staging.run(remote, kTight, nullptr);
      break;
    } catch (const Error&) {
      if (trial.result() != before) ++failures_midway;
      staging.for_each_unfinished(multiply_on_cpu);
    }
    ASSERT_TRUE(is_exact(reference, trial)) << waits;
  }
  EXPECT_GT(failures_midway, 10);
}

}  // namespace
}  // namespace wavemm::staging
