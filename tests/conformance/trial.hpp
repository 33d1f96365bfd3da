#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>
#include <wavemm/wavemm.hpp>

#include "harness/reference.hpp"
#include "tests/conformance/kernel_under_test.hpp"
#include "tests/conformance/operand.hpp"
#include "tests/conformance/values.hpp"

namespace wavemm::conformance {

/// Judges D exactly if that is asked for, and the device's matrix units are exact.
harness::Verdict judge(const harness::Reference& reference, const harness::Product& product,
                       bool exact, const DeviceInfo& device);

/// Options that run on the device, and nothing more. They refer to it.
wavemm_options options_for(const harness::Device& device, const harness::Stream& stream);

/// A case, set up in a device's memory. All its work goes through one stream.
class Trial {
 public:
  Trial(const harness::Device& device, harness::Stream& stream, const Case& spec);

  /// Uploads new inputs, works out the right D, and calls reset(). No two loads are alike.
  void load(const Values& values);

  /// Queues the return of D to its state before any call: NaN, or C if it stands for C.
  void reset();

  /// Queues the product, without reset(). Throws if a call fails.
  void run(int times = 1) const;

  /// Whether D is right, and nothing around it was written.
  [[nodiscard]] testing::AssertionResult is_right();

  /// reset(), run() and is_right().
  [[nodiscard]] testing::AssertionResult passes();

  /// Whether `status` is `expected`, the message has `cause` in it, and D is as reset() left it.
  [[nodiscard]] testing::AssertionResult was_refused(wavemm_status status, wavemm_status expected,
                                                     const std::string& cause);

  /// Makes the call, and then was_refused().
  [[nodiscard]] testing::AssertionResult is_refused(wavemm_status expected,
                                                    const std::string& cause) {
    return was_refused(matmul(problem, options), expected, cause);
  }

  /// For calls that a back end may or may not be able to serve: passes(), or is refused.
  [[nodiscard]] testing::AssertionResult passes_or_is_refused(const std::string& cause);

  [[nodiscard]] testing::AssertionResult inputs_are_unchanged() const;

  /// How many different bit patterns of D is_right() has accepted since load().
  [[nodiscard]] std::size_t distinct_results() const { return accepted_.size(); }

  [[nodiscard]] std::vector<PlanInfo> plans() const;

  /// Later calls use this plan; the default one if it is empty.
  void use_plan(const std::string& text);

  /// Later calls use the first plan that needs scratch memory, on a back end that has one.
  void use_plan_with_scratch();

  // The arguments of each call, which tests may change.
  wavemm_problem problem{};
  wavemm_options options{};

 private:
  [[nodiscard]] harness::Product product(const harness::Matrix& (Operand::*where)() const) const;
  [[nodiscard]] std::optional<Operand>& extra(harness::Extra which) {
    return extras_.at(static_cast<int>(which));
  }
  [[nodiscard]] testing::AssertionResult other_outputs_are_right();
  [[nodiscard]] testing::AssertionResult failure(const std::string& what) const;

  Case spec_;
  const DeviceInfo& device_;
  Operand a_, b_, d_;
  std::optional<Operand> c_;  ///< If C is D, the values that reset() gives to D.
  harness::Fusion fusion_;
  std::array<std::optional<Operand>, harness::Fusion::kExtras> extras_;
  std::string plan_;
  std::optional<harness::Reference> reference_;
  bool exact_ = false;
  std::uint64_t seed_;
  std::set<std::size_t> accepted_;
};

}  // namespace wavemm::conformance
