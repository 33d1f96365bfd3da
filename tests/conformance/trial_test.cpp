// The suite's own checks must be able to fail.
#include <gmock/gmock.h>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using testing::HasSubstr;

class Checks : public OnBackend {
 protected:
  /// Sets an element of an f32 matrix to about 0.75, whether or not it lies inside.
  void scribble(const wavemm_matrix& matrix, std::int64_t row, std::int64_t col) const {
    const auto* element = static_cast<const float*>(matrix.data) + row * matrix.row_stride + col;
    stream->fill(const_cast<float*>(element), 0x3f, sizeof(float));
  }

  const Case spec = make_case(Family::f32, {5, 7, 9});
};
WAVEMM_INSTANTIATE(Checks, kHardware | kOneSimulator);

TEST_P(Checks, AnUnwrittenOrWrongElementFails) {
  Trial trial = make_trial(spec);
  for (const Values& values : kBothWays) {
    trial.load(values);
    EXPECT_FALSE(trial.is_right());
    ASSERT_TRUE(trial.passes());
    scribble(trial.problem.d, 4, 6);
    EXPECT_THAT(trial.is_right().message(), HasSubstr("D(4, 6)"));
  }
}

TEST_P(Checks, AWriteBeforeBetweenOrAfterTheRowsOfDFails) {
  Trial trial = make_trial(spec);
  trial.load(kIntegers);
  for (const auto& [row, col] : {std::pair{0, -1}, {2, 7}, {5, 0}}) {
    ASSERT_TRUE(trial.passes());
    scribble(trial.problem.d, row, col);
    EXPECT_THAT(trial.is_right().message(), HasSubstr("stray write"));
  }
}

TEST_P(Checks, AWriteToAnInputOrByARefusedCallFails) {
  Trial trial = make_trial(spec);
  trial.load(kIntegers);
  scribble(trial.problem.b, 1, 1);
  EXPECT_FALSE(trial.inputs_are_unchanged());
  scribble(trial.problem.d, 1, 1);
  trial.use_plan("no plan");
  EXPECT_THAT(trial.is_refused(WAVEMM_INVALID_ARGUMENT, "plan").message(), HasSubstr("wrote to D"));
}

}  // namespace
}  // namespace wavemm::conformance
