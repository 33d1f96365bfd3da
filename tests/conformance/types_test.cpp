// fp8, integer and complex types in every layout, and under every plan.
#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using Types = OnBackend;
WAVEMM_INSTANTIATE_MANY_KERNELS(Types);

constexpr Shape kModest{75, 141, 139};
constexpr Shape kSmallBatch{37, 45, 83, 2};

TEST_P(Types, EveryPairOfInputsInAllEightOrders) {
  const Cases complex{make_case(Family::c32, kModest), make_case(Family::c64, kModest)};
  const Cases cases = joined(joined(fp8_pairs(kModest), integer_pairs(kModest)), complex);
  expect_right(in_all_eight_orders(cases));
}

TEST_P(Types, AllEightOrdersUnaligned) {
  const Cases cases = vary(other_families({{71, 45, 83}}), {packed, both(unaligned, with_beta)});
  expect_right(in_all_eight_orders(cases));
}

TEST_P(Types, EveryOutput) {
  Cases cases;
  for (const Shape& shape : {Shape{70, 45, 83}, Shape{21, 40, 2056}}) {
    const Cases floats{make_case(Family::bf16, shape), make_case(Family::f16, shape),
                       make_case(Family::f32, shape), make_case(Family::fp8, shape)};
    cases = joined(cases, vary(floats, {into(Type::e4m3), into(Type::e5m2)}));
    cases = joined(cases, vary({floats.back()}, {into(Type::f16), into(Type::f32)}));
    cases = joined(cases, vary({make_case(Family::i8, shape)},
                               {into(Type::i8), into(Type::u8), into(Type::f32), into(Type::f16),
                                into(Type::bf16)}));
  }
  // The small alpha brings sums of random bytes into the range of a byte.
  expect_right(
      vary(cases, {as_is, both(scaled(0x1p-9, 0.5), transposed), both(with_c_apart, unaligned)}));
}

TEST_P(Types, EdgesInMAndNAndK) {
  std::vector<Shape> shapes{{1, 1, 1}, {1, 1, 300}, {1, 300, 1}, {300, 1, 1}, {128, 128, 256}};
  for (const std::int64_t edge : {1, 7, 31, 33, 127, 129, 257}) {
    shapes.insert(shapes.end(), {{edge, 40, 48}, {40, edge, 48}, {40, 48, edge}});
  }
  expect_right(vary(other_families(shapes), {as_is, both(packed, with_beta)}), {kRandom});
}

TEST_P(Types, AnyAlignment) {
  const Cases cases = vary(other_families({{32, 64, 96, 2}}), {with_c_apart});
  for (const auto gap : {&Layout::line_gap, &Layout::batch_gap}) {
    for (const int elements : {1, 8}) {
      expect_right(vary(cases, to_each_operand([=](Layout& l) { l.*gap = elements; })), {kRandom});
    }
  }
  // For a complex number, an offset of 1 is half of an element.
  for (const int offset : {1, 2, 8}) {
    expect_right(vary(cases, to_each_operand([=](Layout& l) { l.offset = offset; })), {kRandom});
  }
}

TEST_P(Types, AnyStrides) {
  const Cases cases = vary(other_families({kSmallBatch}), {with_c_apart});
  expect_right(vary(cases, to_each_operand([](Layout& l) { l.step = 3; })), {kRandom});
  for (const auto sign : {&Layout::row_sign, &Layout::col_sign, &Layout::batch_sign}) {
    expect_right(vary(cases, to_each_operand([=](Layout& l) { l.*sign = -1; })), {kRandom});
    expect_right(vary(cases, to_each_input([=](Layout& l) { l.*sign = 0; })), {kRandom});
  }
}

TEST_P(Types, CIsDWithAStrideAlongBothAxes) {
  const Cases cases = vary(other_families({kSmallBatch, {21, 40, 2056}}),
                           {both(with_beta, [](Case& c) { c.d.step = 2; })});
  expect_right(vary(cases, {as_is, transposed}));
}

TEST_P(Types, Batches) {
  const Cases cases = other_families({{70, 45, 75, 3}, {5, 3, 7, 301}});
  expect_right(vary(cases, {with_beta, both(with_c_apart, packed), transposed}));
  expect_right(vary(vary(cases, {with_c_apart}), to_each_input([](Layout& l) { l.shared = true; })),
               {kRandom});
}

TEST_P(Types, NoAccessOutsideAnOperand) {
  Cases cases = other_families({{1, 1, 1}, {3, 5, 7}, {1, 67, 35}, {67, 1, 35}, {65, 33, 17, 2}});
  cases = vary(cases, {with_c_apart, both(packed, with_c_apart)});
  expect_right(vary(cases, {fenced(Fence::page_before), fenced(Fence::page_after)}), {kRandom});
}

TEST_P(Types, EveryPlan) {
  const Cases cases = other_families({{139, 139, 1099}});
  expect_every_plan_right(vary(cases, {with_beta}));
  expect_every_plan_right(vary(other_families({{75, 45, 523, 3}}), {both(unaligned, with_c_apart)}),
                          {kRandom});
}

// Small problems never get the plans that copy operands for the fastest kernel.
TEST_P(Types, TheDefaultOnManyTilesForEachUnit) {
  Cases cases =
      vary(other_families({filling_the_device(1.05, 523)}), {as_is, both(unaligned, with_beta)});
  for (Case& spec : cases) spec.reference_budget = 0x1p26;
  expect_right(cases, {kRandom});
}

TEST_P(Types, WithNoScratch) {
  expect_right_with_no_scratch(
      vary(other_families({kModest}), {as_is, both(unaligned, with_beta)}));
}

TEST_P(Types, BetaZeroNeverReadsC) {
  expect_right(vary(other_families({{65, 33, 17}, {21, 40, 2056}}), {as_is, c_apart}),
               both_ways_after([](const harness::Product& p) { assign(p.c, kNan); }));
}

TEST_P(Types, AlphaZeroNeverReadsAOrB) {
  const Cases cases = vary(other_families({{65, 33, 17}}), {as_is, c_apart});
  expect_right(vary(cases, {scaled(0, 2), scaled(0, 0)}),
               both_ways_after([](const harness::Product& p) {
                 assign(p.a, kNan);
                 assign(p.b, kNan);
               }));
}

TEST_P(Types, KOfZeroLeavesBetaTimesC) {
  expect_right(vary(other_families({{65, 33, 0, 2}}), {as_is, with_beta, with_c_apart}));
}

void conjugate_a(Case& c) { c.a.conjugate = true; }
void conjugate_b(Case& c) { c.b.conjugate = true; }

Cases complex_families(const Shape& shape) {
  return {make_case(Family::c32, shape), make_case(Family::c64, shape)};
}

TEST_P(Types, Conjugates) {
  const std::vector<Change> each{conjugate_a, conjugate_b, both(conjugate_a, conjugate_b)};
  expect_right(in_all_eight_orders(vary(complex_families({37, 45, 83}), each)), {kIntegers});
  expect_right(vary(joined(complex_families({1, 67, 35}), complex_families({5, 3, 7, 301})), each));
  expect_every_plan_right(vary(vary(complex_families({75, 45, 523}), {with_beta}), each),
                          {kRandom});
}

TEST_P(Types, RealOnesIgnoreConjugation) {
  const Cases cases{make_case(Family::f32, kSmallBatch), make_case(Family::i8, kSmallBatch)};
  expect_right(vary(cases, {conjugate_a, conjugate_b}), {kIntegers});
}

// A scalar whose real part is 0 or 1 is not for that reason 0 or 1.
TEST_P(Types, ComplexAlphaAndBeta) {
  const Cases cases = vary(joined(complex_families({65, 33, 17}), complex_families({21, 40, 2056})),
                           {as_is, c_apart});
  expect_right(vary(
      cases, {scaled({0, 1}, 0), scaled(1, {0, 2}), scaled({1, -2}, {1, 0.5}), scaled(0, {1, 1})}));
  expect_right(vary(cases, {scaled({1.0 / 3, 0.1}, {-0.7, 1e3})}), {kRandom});
}

/// The few cases that the simulator has time for among the quick tests.
using TypesInBrief = OnBackend;
WAVEMM_INSTANTIATE(TypesInBrief, kSimulators);

TEST_P(TypesInBrief, OneOfEachKind) {
  constexpr Shape kShape{70, 45, 139};
  expect_right({make_case(Family::fp8, kShape, {into(Type::e5m2), with_beta}),
                make_case(Family::mixed_integers, kShape, {unaligned, with_beta}),
                make_case(Family::c32, kShape, {conjugate_a, with_beta}),
                make_case(Family::bf16, {70, 45, 139, 3}, {with_beta, by_pointers})});
}

}  // namespace
}  // namespace wavemm::conformance
