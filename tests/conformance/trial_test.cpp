// The suite's own checks must be able to fail.
#include <gmock/gmock.h>

#include <span>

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

/// Faults that are planted in the call or its inputs, after the right D was worked out.
class FaultsOfTypes : public OnBackend {
 protected:
  void expect_caught(const Case& spec, const std::function<void(wavemm_problem&)>& plant) const {
    Trial trial = make_trial(spec);
    trial.load(kRandom);
    ASSERT_TRUE(trial.passes());
    plant(trial.problem);
    EXPECT_THAT(trial.passes().message(), HasSubstr("elements are wrong")) << spec;
  }

  /// Of a row-major matrix.
  template <class Word>
  static std::span<Word> words_of(const wavemm_matrix& matrix, int elements_in_a_word = 1) {
    return {static_cast<Word*>(const_cast<void*>(matrix.data)),
            static_cast<std::size_t>(matrix.rows * matrix.row_stride / elements_in_a_word)};
  }

  static constexpr Shape kShape{64, 64, 512};
};
WAVEMM_INSTANTIATE(FaultsOfTypes, kCpu);

TEST_P(FaultsOfTypes, ADroppedConjugateOrImaginaryScalar) {
  const Case spec =
      make_case(Family::c32, kShape, {with_beta, [](Case& c) { c.b.conjugate = true; }});
  expect_caught(spec, [](wavemm_problem& p) { p.b.flags = 0; });
  expect_caught(spec, [](wavemm_problem& p) { std::swap(p.a.flags, p.b.flags); });
  expect_caught(spec, [](wavemm_problem& p) { p.alpha_imag = 0; });
  expect_caught(spec, [](wavemm_problem& p) { p.beta_imag = 0; });
}

TEST_P(FaultsOfTypes, SwappedNibbles) {
  expect_caught(make_case(Family::mixed_integers, kShape), [](wavemm_problem& p) {
    for (std::uint8_t& byte : words_of<std::uint8_t>(p.b, 2)) byte = byte << 4 | byte >> 4;
  });
}

TEST_P(FaultsOfTypes, AWrongSignOrFormat) {
  expect_caught(make_case(Family::mixed_integers, kShape),
                [](wavemm_problem& p) { p.a.type = WAVEMM_I8; });
  expect_caught(make_case(Family::i8, kShape), [](wavemm_problem& p) { p.b.type = WAVEMM_U8; });
  expect_caught(make_case(Family::mixed_fp8, kShape),
                [](wavemm_problem& p) { std::swap(p.a.type, p.b.type); });
}

TEST_P(FaultsOfTypes, ALostLowPartOfTheSplit) {
  expect_caught(make_case(Family::f32, kShape), [](wavemm_problem& p) {
    for (float& value : words_of<float>(p.a)) {
      const double high = rounded(Type::bf16, value);
      value = static_cast<float>(high + rounded(Type::bf16, value - high));
    }
  });
}

TEST_P(FaultsOfTypes, PointersTakenInTheWrongOrder) {
  expect_caught(make_case(Family::f32, {5, 7, 9, 3}, {by_pointers}), [](wavemm_problem& p) {
    auto* addresses = static_cast<void**>(const_cast<void*>(p.a.data));
    std::swap(addresses[1], addresses[2]);
  });
}

}  // namespace
}  // namespace wavemm::conformance
