// Types, orders, edges, alignment and strides.
#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using Layouts = OnBackend;
WAVEMM_INSTANTIATE(Layouts, kEverywhere | kOpenclOnHostMemory);

TEST_P(Layouts, EveryPairOfTypesInAllEightOrders) {
  Cases cases{make_case(Family::f64, kOdd)};
  for (const Type input : {Type::f16, Type::bf16, Type::f32}) {
    for (const Type output : {Type::f16, Type::bf16, Type::f32}) {
      cases.push_back({.shape = kOdd, .input = input, .output = output});
    }
  }
  expect_right(vary(in_all_eight_orders(cases), {as_is, with_c_apart}));
}

TEST_P(Layouts, AllEightOrdersUnaligned) {
  expect_right(in_all_eight_orders({make_case(Family::bf16, kOdd, {packed}),
                                    make_case(Family::f16_to_f32, kOdd, {unaligned, with_beta}),
                                    make_case(Family::f32, kOdd, {unaligned})}));
}

TEST_P(Layouts, EdgesInMAndNAndK) {
  std::vector<Shape> shapes{{1, 1, 1}, {1, 1, 300}, {1, 300, 1}, {300, 1, 1}, {256, 256, 128}};
  for (const std::int64_t edge : {1, 7, 17, 63, 64, 65, 129, 255, 257}) {
    shapes.insert(shapes.end(), {{edge, 72, 72}, {72, edge, 72}, {72, 72, edge}});
  }
  expect_right(vary(families(shapes), {as_is, both(packed, with_beta)}));
}

TEST_P(Layouts, OneLongExtent) {
  expect_right(vary(families({{9001, 21, 37}, {21, 9001, 37}, {21, 37, 9001}, {1, 1031, 1033}}),
                    {with_beta}));
}

TEST_P(Layouts, ElementAlignmentIsEnough) {
  const Cases cases = vary(families({{1, 105, 107}, {72, 136, 80}}), {with_c_apart});
  expect_right(vary(cases, to_each_operand([](Layout& layout) { layout.offset = 1; })));
}

TEST_P(Layouts, HalfOfSixteenBytesIsNotAligned) {
  const Cases cases{make_case(Family::bf16, {72, 136, 80, 2}, {with_c_apart})};
  expect_right(vary(cases, to_each_operand([](Layout& layout) { layout.offset = 4; })));
  expect_right(vary(cases, to_each_operand([](Layout& layout) { layout.line_gap = 4; })));
  expect_right(vary(cases, to_each_operand([](Layout& layout) { layout.batch_gap = 4; })));
}

TEST_P(Layouts, SlicesOfWiderMatrices) {
  const auto wide = [](Case& c) {
    for (Layout* layout : c.layouts()) layout->line_gap = 264;
  };
  expect_right(vary(families({kOdd}), {wide, both(wide, with_c_apart)}));
}

Cases for_strides() { return vary(families({{70, 45, 83, 2}}), {with_c_apart}); }

TEST_P(Layouts, NoUnitStride) {
  expect_right(vary(for_strides(), to_each_operand([](Layout& layout) { layout.step = 3; })));
}

TEST_P(Layouts, NegativeStrides) {
  std::vector<Change> changes{[](Case& c) {
    for (Layout* layout : c.layouts())
      layout->row_sign = layout->col_sign = layout->batch_sign = -1;
    c.c_is_d = true;
  }};
  for (const auto sign : {&Layout::row_sign, &Layout::col_sign, &Layout::batch_sign}) {
    const auto reversals = to_each_operand([=](Layout& layout) { layout.*sign = -1; });
    changes.insert(changes.end(), reversals.begin(), reversals.end());
  }
  expect_right(vary(for_strides(), changes));
}

TEST_P(Layouts, StrideZeroOnAnInput) {
  const Cases by_rows = vary(for_strides(), to_each_input([](Layout& l) { l.row_sign = 0; }));
  expect_right(vary(by_rows, {as_is, transposed}));
  expect_right(vary(for_strides(), to_each_input([](Layout& l) { l.col_sign = 0; })));
  expect_right(vary(for_strides(), to_each_input([](Layout& l) { l.row_sign = l.col_sign = 0; })));
}

TEST_P(Layouts, Batches) {
  const Cases cases = families({{70, 140, 75, 5}, {5, 3, 7, 301}});
  expect_right(vary(cases, {as_is, with_beta, both(with_c_apart, packed), transposed}));
}

TEST_P(Layouts, OneInputServesTheWholeBatch) {
  const Cases cases = vary(families({{70, 45, 83, 4}}), {with_c_apart});
  const Cases shared = vary(cases, to_each_input([](Layout& layout) { layout.shared = true; }));
  expect_right(vary(shared, {as_is, packed}));
  expect_right(vary(cases, to_each_input([](Layout& layout) { layout.batch_sign = 0; })));
}

// As attention heads lie in one tensor: the batch stride is less than the leading dimension.
TEST_P(Layouts, BatchesSideBySide) {
  constexpr std::int64_t kSide = 72, kBatches = 3;
  const auto side_by_side = [](Case& c) {
    for (Layout* layout : c.layouts()) {
      layout->line_gap = (kBatches - 1) * kSide;
      layout->batch_gap = kSide - kBatches * kSide * kSide;
    }
  };
  const Cases cases = vary(families({{kSide, kSide, kSide, kBatches}}), {side_by_side});
  expect_right(vary(cases, {as_is, with_c_apart}));
}

TEST_P(Layouts, NoAccessOutsideAnOperand) {
  Cases cases = families({{1, 1, 1}, {3, 5, 7}, {1, 67, 35}, {67, 1, 35}, {65, 33, 17, 2}, kOdd});
  cases = vary(cases, {with_c_apart, both(packed, with_c_apart)});
  expect_right(vary(cases, {fenced(Fence::page_before), fenced(Fence::page_after)}));
}

harness::Matrix block(const harness::Matrix& whole, std::int64_t row, std::int64_t col,
                      std::int64_t rows, std::int64_t cols) {
  harness::Matrix part = whole.placed_at(whole.at(row, col));
  part.rows = rows;
  part.cols = cols;
  return part;
}

/// A22 -= A21 * A12, the update in an LU factorisation whose leading block is `k` wide.
harness::Product trailing_update(const harness::Matrix& whole, std::int64_t k) {
  const std::int64_t rest = whole.rows - k;
  const harness::Matrix trailing = block(whole, k, k, rest, rest);
  return {block(whole, k, 0, rest, k), block(whole, 0, k, k, rest), trailing, trailing, -1, 1};
}

TEST_P(Layouts, OperandsAreInterleavedBlocksOfOneArray) {
  constexpr std::int64_t kSide = 203;
  const wavemm_options options = options_for(*device, *stream);
  for (const Type type : {Type::f16, Type::f32, Type::f64}) {
    for (const std::int64_t k : {64, 37}) {
      for (const Values& values : kBothWays) {
        SCOPED_TRACE(testing::Message() << facts(type).name << ", k = " << k);
        Operand array(*device, *stream, {Order::col_major}, type, kSide, kSide);
        generate(array.on_host(), values.distribution, k);
        array.upload();
        const std::size_t before = array.fingerprint();
        const harness::Product host = trailing_update(array.on_host(), k);
        const harness::Reference reference(host, device->info());
        std::vector<double> old_d;
        assign(host.d,
               [&](auto row, auto col) { return old_d.emplace_back(host.d.get(row, col)); });

        const wavemm_problem problem = trailing_update(array.on_device(), k).api();
        check(matmul(problem, options));
        array.download();
        EXPECT_EQ(judge(reference, host, values.exact, device->info()).message, "");
        assign(host.d, [&](auto row, auto col) { return old_d[row * host.d.cols + col]; });
        EXPECT_EQ(array.fingerprint(), before) << "memory outside D was written";
      }
    }
  }
}

}  // namespace
}  // namespace wavemm::conformance
