// The fixture that runs each test once for each place, as Suite.Test/cpu, /sim_gfx1100 and so on.
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tests/conformance/places.hpp"
#include "tests/conformance/trial.hpp"

namespace wavemm::conformance {

/// A small output with a deep k: plans split k.
inline constexpr Shape kDeep{40, 56, 4104};

/// Odd in every extent, and several tiles long in each.
inline constexpr Shape kOdd{139, 267, 201};

class OnBackend : public testing::TestWithParam<Place> {
 protected:
  using PlansOf = std::function<std::vector<std::string>(const Trial&)>;

  /// Skips, with the reason, if the back end has no device here.
  void SetUp() override;

  static wavemm_backend backend() { return GetParam().backend; }
  static bool simulated() { return backend() == WAVEMM_BACKEND_SIM; }

  [[nodiscard]] bool departs(std::uint32_t way) const {
    return (device->info().departures & way) != 0;
  }

  /// `full`, or on the simulator `modest`.
  template <class T>
  static T sized(const T& full, const T& modest) {
    return simulated() ? modest : full;
  }

  /// Runs each case on each of `values`, with its default plan and, if that gathers, with the best
  /// that does not. Like the next two, on the simulator it runs only a Sample of the cases.
  void expect_right(const Cases& cases, const std::vector<Values>& values = kBothWays);

  /// The same, with each plan that wavemm_list_plans() offers.
  void expect_every_plan_right(const Cases& cases, const std::vector<Values>& values = kBothWays);

  /// The same, with each of the plans that `plans_of` gives for it.
  void expect_plans_right(const Cases& cases, const PlansOf& plans_of,
                          const std::vector<Values>& values = kBothWays);

  /// The same, with the plan that a workspace of no bytes gets.
  void expect_right_with_no_scratch(const Cases& cases,
                                    const std::vector<Values>& values = kBothWays);

  [[nodiscard]] Trial make_trial(const Case& spec) const { return {*device, *stream, spec}; }

  /// A trial of each case, with the default plans prepared.
  [[nodiscard]] std::deque<Trial> make_trials(const Cases& cases) const;

  /// Compiles kernels side by side, where running would do so one after another. Errors are left
  /// for the runs to report. An empty plan is the default one.
  void prepare(const std::deque<Trial>& trials, const PlansOf& plans_of) const;

  /// Calls `body` with 0 to count - 1, each on a thread of its own, and all at once.
  void in_threads(int count, const std::function<void(int)>& body) const;

  /// A square with room for `waves` of the largest tiles on every unit of the device. The
  /// simulator counts as one unit.
  [[nodiscard]] Shape filling_the_device(double waves, std::int64_t k) const;

  std::unique_ptr<harness::Device> device;
  std::unique_ptr<harness::Stream> stream;
};

}  // namespace wavemm::conformance
