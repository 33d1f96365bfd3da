// The caller's workspace is used within its bounds, and a small one costs only speed.
#include <map>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

class Workspace : public OnBackend {
 protected:
  /// Between them, these need scratch for split sums and for a copy of each operand.
  [[nodiscard]] std::deque<Trial> hungry_trials() const {
    std::deque<Trial> trials = make_trials(
        {make_case(Family::bf16, kDeep), make_case(Family::f32, kDeep, {with_beta}),
         make_case(Family::bf16, kOdd, {packed}),
         make_case(Family::f16_to_f32, sized<Shape>({75, 141, 1099, 2}, {75, 61, 523, 2}),
                   {unaligned, with_c_apart})});
    for (Trial& trial : trials) trial.load(kIntegers);
    return trials;
  }

  /// The trial's first few plans that differ in the workspace they need.
  static std::map<std::size_t, std::string> plans_by_size(const Trial& trial) {
    std::map<std::size_t, std::string> plans;
    for (const PlanInfo& plan : trial.plans()) {
      if (plans.size() < 4) plans.emplace(plan.workspace_bytes, plan.text);
    }
    return plans;
  }

  /// Runs `body` while the trial has a workspace full of NaN, `offset` bytes past alignment.
  void with_workspace(Trial& trial, std::size_t bytes, int offset,
                      const std::function<void()>& body) const {
    SCOPED_TRACE(testing::Message() << "workspace of " << bytes << " bytes, moved by " << offset);
    Operand workspace(*device, *stream, {.offset = offset}, Type::e4m3, 1,
                      static_cast<std::int64_t>(bytes));
    workspace.fill_with_nan();
    trial.options.workspace = workspace.on_device().data;
    trial.options.workspace_bytes = bytes;
    body();
    trial.options.workspace = nullptr;
    trial.options.workspace_bytes = 0;
    workspace.download();
    EXPECT_TRUE(workspace.only_elements_were_written());
  }
};
WAVEMM_INSTANTIATE_SPARING(Workspace, kHardware | kOpencl);

TEST_P(Workspace, TheStatedSizeIsEnoughAtAnyAlignment) {
  for (Trial& trial : hungry_trials()) {
    for (const auto& [bytes, plan] : plans_by_size(trial)) {
      trial.use_plan(plan);
      for (const int offset : sized<std::vector<int>>({0, 1, 8, 240}, {0, 1})) {
        with_workspace(trial, bytes, offset, [&] {
          EXPECT_TRUE(trial.passes());
          trial.load(kIntegers);
          EXPECT_TRUE(trial.passes()) << "with what the last call left in the workspace";
        });
      }
    }
  }
}

TEST_P(Workspace, ASmallOneGetsAPlanThatFits) {
  for (Trial& trial : hungry_trials()) {
    const std::size_t wanted = std::max<std::size_t>(trial.plans().at(0).workspace_bytes, 1);
    for (const std::size_t bytes : {wanted - 1, wanted / 2, std::size_t{1}, std::size_t{0}}) {
      with_workspace(trial, bytes, 0, [&] {
        for (const PlanInfo& plan : trial.plans()) EXPECT_LE(plan.workspace_bytes, bytes);
        EXPECT_TRUE(trial.passes());
      });
    }
  }
}

using GpuWorkspace = Workspace;
WAVEMM_INSTANTIATE(GpuWorkspace, kGpus);

TEST_P(GpuWorkspace, APlanThatDoesNotFitIsRefused) {
  Trial trial = make_trial(make_case(Family::bf16, kDeep, {with_beta}));
  trial.use_plan_with_scratch();
  trial.load(kIntegers);
  const std::size_t bytes = trial.plans().at(0).workspace_bytes;
  ASSERT_GT(bytes, 0);
  with_workspace(trial, bytes - 1, 0, [&] {
    EXPECT_TRUE(trial.is_refused(WAVEMM_INVALID_ARGUMENT, "workspace_bytes"));
  });
}

}  // namespace
}  // namespace wavemm::conformance
