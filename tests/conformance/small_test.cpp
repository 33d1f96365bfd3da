// The tiny and thin kernels: each way of loading and storing, and plans beyond the listed ones.
#include <algorithm>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using Texts = std::vector<std::string>;

/// The best few listed plans of one kernel, of which there must be some. Each costs a compile.
auto plans_of_kernel(const std::string& kernel, std::size_t most = 8) {
  return [start = "kernel=" + kernel, most](const Trial& trial) {
    std::vector<PlanInfo> listed;
    check(wavemm_list_plans(&trial.problem, &trial.options, detail::append<PlanInfo>, &listed));
    Texts texts;
    for (const PlanInfo& plan : listed) {
      if (plan.text.starts_with(start) && texts.size() < most) texts.push_back(plan.text);
    }
    EXPECT_FALSE(texts.empty());
    return texts;
  };
}

auto only(const std::string& plan) {
  return [plan](const Trial&) { return Texts{plan + " band=1"}; };
}

Change to_all(const std::function<void(Layout&)>& change) {
  return [=](Case& c) {
    for (Layout* layout : c.layouts()) change(*layout);
  };
}

/// Pieces of each width, and runs of D of each kind, with and without ragged ends.
std::vector<Change> ways_to_lie() {
  const Change off_by_one = to_all([](Layout& layout) { layout.offset = 1; });
  return {as_is,
          packed,
          both(packed, with_beta),
          both(packed, off_by_one),
          both(packed, to_all([](Layout& layout) { layout.batch_gap = 3; })),
          both(packed, both(with_c_apart, [](Case& c) { c.c.offset = 1; })),
          both(packed, both(with_c_apart, [](Case& c) { c.c.line_gap = 1; })),
          both(packed, both(with_c_apart, by_pointers)),
          both(unaligned, with_beta),
          both(with_beta, to_all([](Layout& layout) { layout.step = 2; })),
          to_all([](Layout& layout) { layout.row_sign = layout.batch_sign = -1; }),
          [](Case& c) { c.a.shared = true; }};
}

class Small : public OnBackend {
 protected:
  /// Skips no case on the simulator, whose budget counts far larger tiles than these kernels have.
  void expect_all_right(const Cases& cases, const PlansOf& plans_of,
                        const std::vector<Values>& values = kBothWays) {
    for (std::size_t i = 0; i < cases.size() && !HasFailure(); ++i)
      expect_plans_right({cases[i]}, plans_of, values);
  }
};
WAVEMM_INSTANTIATE_SPARING(Small, kCards);

// The shapes of a family share its kernels. No batch is a multiple of a block's matrices.
TEST_P(Small, TinyOnEveryLayout) {
  Cases cases;
  for (const Shape& shape : {Shape{3, 3, 3, 301}, {4, 4, 4, 37}, {2, 3, 1, 37}})
    cases.push_back(make_case(Family::f32, shape));
  for (const Shape& shape : {Shape{32, 32, 32, 33}, {18, 22, 26, 35}, {31, 17, 19, 33}})
    cases.push_back(make_case(Family::bf16, shape));
  expect_all_right(vary(cases, ways_to_lie()), plans_of_kernel("tiny"), {kIntegers});
}

TEST_P(Small, TinyOnMatricesOfSeveralTilesAndSteps) {
  expect_all_right({make_case(Family::f16, {69, 77, 133, 33}, {packed, with_beta}),
                    make_case(Family::f64, {10, 9, 37, 35}, {packed})},
                   plans_of_kernel("tiny"));
}

TEST_P(Small, ThinOnEveryLayout) {
  const Cases cases{make_case(Family::bf16, {5, 40, 1096, 2}),
                    make_case(Family::bf16, {15, 34, 1030, 2})};
  const bool has_unit = std::ranges::any_of(make_trial(cases[0]).plans(), [](const PlanInfo& plan) {
    return plan.text.find("fma=1") == std::string::npos;
  });
  const std::string shares = has_unit ? "share_m=16 share_n=16" : "share_m=4 share_n=4 fma=1";
  expect_all_right(
      vary(cases, ways_to_lie()),
      only("kernel=thin tile_m=16 tile_n=32 tile_k=64 stages=3 threads=256 split_k=1 " + shares),
      {kIntegers});
}

TEST_P(Small, ThinStoresLargeTilesOnEveryLayout) {
  const auto plan = only(
      "kernel=thin tile_m=32 tile_n=64 tile_k=4 stages=1 share_m=8 share_n=4 "
      "fma=1 threads=64 split_k=1");
  for (const Family family : {Family::bf16, Family::f64}) {
    const Cases cases{make_case(family, {45, 72, 3, 2}), make_case(family, {35, 131, 2}),
                      make_case(family, {43, 61, 3, 2})};
    expect_all_right(vary(cases, ways_to_lie()), plan, {kIntegers});
  }
}

TEST_P(Small, ThinWithNoStagesOnEveryLayout) {
  const Cases cases = vary({make_case(Family::bf16, {3, 11, 333, 2})}, ways_to_lie());
  for (const std::string split : {"1", "2"}) {
    const auto plan = only(
        "kernel=thin tile_m=2 tile_n=8 tile_k=128 share_m=2 share_n=2 fma=1 "
        "threads=128 split_k=" +
        split);
    expect_all_right(cases, plan, {kIntegers});
    expect_all_right({make_case(Family::bf16, {3, 11, 333}, {packed})}, plan);
  }
}

TEST_P(Small, ThinAddsSlicesOfKInEveryOrderOfOperands) {
  expect_all_right(in_all_eight_orders({make_case(Family::f32, {7, 19, 2051}, {with_beta})}),
                   only("kernel=thin tile_m=4 tile_n=8 tile_k=256 stages=2 share_m=4 share_n=4 "
                        "fma=1 threads=128 split_k=3"));
}

TEST_P(Small, ThinOnEachShortSide) {
  expect_all_right({make_case(Family::f16, {1, 7, 5003}, {packed}),
                    make_case(Family::f64, {131, 3, 2}, {packed, with_beta}),
                    make_case(Family::i8, {9, 15, 1030}, {packed, with_beta}),
                    make_case(Family::mixed_fp8, {1, 8, 1040}),
                    make_case(Family::mixed_fp8, {16, 200, 112, 3}, {with_beta})},
                   plans_of_kernel("thin", 2));
}

TEST_P(Small, ComplexNumbersInEachKernel) {
  const Change conjugate_a = [](Case& c) { c.a.conjugate = true; };
  const Change conjugate_b = [](Case& c) { c.b.conjugate = true; };
  const std::vector<Change> ways{
      both(packed, with_beta), both(with_c_apart, [](Case& c) { c.c.offset = c.d.offset = 1; }),
      both(with_beta, to_all([](Layout& layout) { layout.step = 2; })),
      to_all([](Layout& layout) { layout.row_sign = layout.batch_sign = -1; })};
  const std::string tile = " tile_m=16 tile_n=32 tile_k=16 stages=2 threads=128";
  const std::string shares = " share_m=2 share_n=4 fma=1";
  const std::string staged = tile + shares;
  const std::string unstaged = " tile_m=2 tile_n=8 tile_k=32 threads=64" + shares;
  const bool has_f64_unit = device->info().arch >= "gfx90a";  // And NVIDIA's, by their names.
  const std::string on_unit = has_f64_unit ? tile + " share_m=16 share_n=16" : staged;
  for (const auto& [family, conjugate, plan] :
       {std::tuple{Family::c32, conjugate_a, "kernel=tiny matrices=4 split_k=1" + staged},
        {Family::c32, as_is, "kernel=thin split_k=1" + staged},
        {Family::c64, conjugate_b, "kernel=thin split_k=2" + staged},
        {Family::c64, conjugate_a, "kernel=thin split_k=1" + on_unit},
        {Family::c32, both(conjugate_a, conjugate_b), "kernel=thin split_k=3" + unstaged},
        {Family::c64, as_is, "kernel=thin split_k=1" + unstaged}}) {
    expect_all_right(vary({make_case(family, {19, 35, 77, 3}, {conjugate})}, ways), only(plan));
  }
}

TEST_P(Small, ARefusalNamesTheRule) {
  Trial trial = make_trial(make_case(Family::f32, {3, 5, 7, 40}));
  trial.load(kIntegers);
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"tile_m=4 tile_n=8 tile_k=8 share_m=3 share_n=4 matrices=32 threads=64", "must divide"},
      {"tile_m=4 tile_n=8 tile_k=8 share_m=4 share_n=4 matrices=33 threads=64", "evenly"},
      {"tile_m=4 tile_n=8 tile_k=8 share_m=4 share_n=4 matrices=32 threads=65", "whole waves"},
      {"tile_m=4 tile_n=8 tile_k=8 share_m=4 share_n=4 matrices=256 threads=64", "registers"},
      {"tile_m=4 tile_n=12 tile_k=8 share_m=4 share_n=4 matrices=1 threads=64", "powers of two"},
      {"tile_m=64 tile_n=64 tile_k=8 share_m=4 share_n=4 matrices=1 threads=64", "fewer workers"},
      {"tile_m=1 tile_n=1 tile_k=8 share_m=1 share_n=1 matrices=513 threads=64", "matrices"},
      {"tile_m=64 tile_n=64 tile_k=1024 share_m=8 share_n=8 matrices=1 threads=64", "shared"}};
  for (const auto& [fields, rule] : refusals) {
    trial.use_plan("kernel=tiny stages=1 fma=1 band=1 split_k=1 " + fields);
    EXPECT_TRUE(trial.is_refused(WAVEMM_INVALID_ARGUMENT, rule)) << fields;
  }
  for (const auto& [fields, rule] : {std::pair{"kernel=tiny matrices=1 tile_k=64", "stages must"},
                                     {"kernel=thin tile_k=96", "divide tile_k"},
                                     {"kernel=thin tile_k=4096", "64 registers"}}) {
    trial.use_plan(std::string(fields) +
                   " tile_m=1 tile_n=1 share_m=1 share_n=1 threads=64 fma=1 band=1 split_k=1");
    EXPECT_TRUE(trial.is_refused(WAVEMM_INVALID_ARGUMENT, rule)) << fields;
  }
}

}  // namespace
}  // namespace wavemm::conformance
