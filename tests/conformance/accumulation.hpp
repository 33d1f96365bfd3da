#pragma once

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {

/// D += A * B with a split k, which is right after exactly `calls` runs. Every sum is exact, so
/// one call that was lost, doubled or disturbed shows in the end, with no wait in between.
class Accumulation : public Trial {
 public:
  Accumulation(const harness::Device& device, harness::Stream& stream, int calls,
               const Change& change = as_is)
      : Trial(device, stream, sum_of(calls, change)) {
    problem.alpha = 1;
    use_plan_with_scratch();
    load(kIntegers);
    stream.synchronize();
  }

 private:
  static Case sum_of(int calls, const Change& change) {
    // Two with the same inputs could share scratch unnoticed.
    static std::uint64_t made = 0;
    Case spec = make_case(Family::f16_to_f32, kDeep, {change});
    spec.alpha = calls;
    spec.beta = 1;
    spec.seed = ++made;
    return spec;
  }
};

}  // namespace wavemm::conformance
