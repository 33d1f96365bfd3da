// Batches that are given as arrays of addresses.
#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using PointerArrays = OnBackend;
WAVEMM_INSTANTIATE_MANY_KERNELS(PointerArrays);

constexpr Shape kBatch{37, 72, 80, 6};
constexpr Shape kManySmall{5, 3, 7, 301};

Cases all_families(const std::vector<Shape>& shapes) {
  return joined(families(shapes), other_families(shapes));
}

Cases a_few_families(const Shape& shape) {
  return {make_case(Family::bf16, shape), make_case(Family::f32, shape),
          make_case(Family::mixed_integers, shape), make_case(Family::c64, shape)};
}

TEST_P(PointerArrays, OfEveryType) {
  const Cases cases = vary(all_families({kBatch, kManySmall}), {by_pointers});
  expect_right(vary(cases, {as_is, both(with_beta, transposed), both(with_c_apart, packed)}));
}

TEST_P(PointerArrays, OnAnyOfTheOperands) {
  Cases cases =
      vary(joined(a_few_families(kBatch), {make_case(Family::f16, kManySmall)}), {with_c_apart});
  for (const Change& change : to_each_operand([](Layout& layout) { layout.pointers = true; })) {
    cases = vary(cases, {as_is, change});
  }
  expect_right(cases, {kRandom});
}

TEST_P(PointerArrays, WithAnyStrides) {
  const Cases cases = vary(a_few_families(kBatch), {both(by_pointers, with_c_apart)});
  expect_right(vary(cases, to_each_operand([](Layout& l) { l.step = 3; })), {kRandom});
  expect_right(vary(cases, to_each_operand([](Layout& l) { l.row_sign = l.col_sign = -1; })),
               {kRandom});
}

TEST_P(PointerArrays, OneInputServesTheWholeBatch) {
  const Cases cases = vary(a_few_families(kBatch), {both(by_pointers, with_c_apart)});
  // An array of one address, and an array that repeats one.
  expect_right(vary(cases, to_each_input([](Layout& l) { l.shared = true; })), {kRandom});
  expect_right(vary(cases, to_each_input([](Layout& l) { l.batch_sign = 0; })), {kRandom});
}

TEST_P(PointerArrays, OfOneMatrixOrVectorsOrNothing) {
  const std::vector<Shape> shapes{
      {70, 45, 83}, {1, 67, 300, 4}, {67, 1, 300, 4}, {9, 5, 0, 3}, {9, 5, 7, 0}};
  for (const Shape& shape : shapes) {
    expect_right(vary(a_few_families(shape), {both(by_pointers, with_beta)}), {kRandom});
  }
}

TEST_P(PointerArrays, EveryPlan) {
  const Cases cases =
      joined(a_few_families({75, 45, 1099, 3}), {make_case(Family::f16, kManySmall)});
  expect_every_plan_right(vary(cases, {both(by_pointers, with_beta)}), {kRandom});
}

TEST_P(PointerArrays, WithNoScratch) {
  expect_right_with_no_scratch(vary(a_few_families(kBatch), {both(by_pointers, with_beta)}));
}

TEST_P(PointerArrays, AreReadWhenTheCallRuns) {
  const Case spec = make_case(Family::bf16, kBatch, {by_pointers});
  Trial captured = make_trial(spec);
  Trial other = make_trial(spec);
  const harness::Graph graph = stream->capture([&] { captured.run(); });
  other.load(kIntegers);
  for (const auto operand : {&wavemm_problem::a, &wavemm_problem::b, &wavemm_problem::d}) {
    stream->copy(const_cast<void*>((captured.problem.*operand).data), (other.problem.*operand).data,
                 kBatch.batches * sizeof(void*));
  }
  graph(*stream);
  EXPECT_TRUE(other.is_right());
}

using LongPointerArrays = OnBackend;
WAVEMM_INSTANTIATE(LongPointerArrays, kHardware);

TEST_P(LongPointerArrays, OfMoreThan65535) {
  expect_right({make_case(Family::f32, {2, 3, 4, 65537}, {by_pointers, packed, with_beta})},
               {kIntegers});
}

}  // namespace
}  // namespace wavemm::conformance
