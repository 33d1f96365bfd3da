// The fixture that runs each test once for each back end, as Suite.Test/cpu, /cuda and /hip.
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tests/conformance/trial.hpp"

namespace wavemm::conformance {

inline const std::vector<wavemm_backend> kCpuBackends{WAVEMM_BACKEND_CPU};
inline const std::vector<wavemm_backend> kGpuBackends{WAVEMM_BACKEND_CUDA, WAVEMM_BACKEND_HIP};
inline const std::vector<wavemm_backend> kAllBackends{WAVEMM_BACKEND_CPU, WAVEMM_BACKEND_CUDA,
                                                      WAVEMM_BACKEND_HIP};

inline const std::vector<Values> kBothWays{kIntegers, kRandom};

/// A small output with a deep k: plans split k.
inline constexpr Shape kDeep{40, 56, 4104};

/// Odd in every extent, and several tiles long in each.
inline constexpr Shape kOdd{139, 267, 201};

class OnBackend : public testing::TestWithParam<wavemm_backend> {
 protected:
  /// Skips, with the reason, if the back end has no device here.
  void SetUp() override;

  /// Runs each case with its default plan on each of `values`.
  void expect_right(const Cases& cases, const std::vector<Values>& values = kBothWays);

  /// The same, with each plan that wavemm_list_plans() offers.
  void expect_every_plan_right(const Cases& cases, const std::vector<Values>& values = kBothWays);

  [[nodiscard]] Trial make_trial(const Case& spec) const { return {*device, *stream, spec}; }

  /// A trial of each case, with the default plans prepared.
  [[nodiscard]] std::deque<Trial> make_trials(const Cases& cases) const;

  /// Compiles kernels side by side, where running would do so one after another. Errors are left
  /// for the runs to report. An empty plan is the default one.
  void prepare(const std::deque<Trial>& trials,
               const std::function<std::vector<std::string>(const Trial&)>& plans_of) const;

  /// Calls `body` with 0 to count - 1, each on a thread of its own, and all at once.
  void in_threads(int count, const std::function<void(int)>& body) const;

  /// A square with room for `waves` of the largest tiles on every unit of the device.
  [[nodiscard]] Shape filling_the_device(double waves, std::int64_t k) const;

  std::unique_ptr<harness::Device> device;
  std::unique_ptr<harness::Stream> stream;

 private:
  void run_all(const Cases& cases, const std::vector<Values>& values,
               const std::function<std::vector<std::string>(const Trial&)>& plans_of);
};

inline std::string backend_name(const testing::TestParamInfo<wavemm_backend>& test) {
  return wavemm_backend_name(test.param);
}

}  // namespace wavemm::conformance

#define WAVEMM_INSTANTIATE(Suite, backends) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(backends), backend_name)
