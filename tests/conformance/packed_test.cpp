// wavemm_pack(): an operand that is copied once, for many products.
#include <gmock/gmock.h>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using harness::Matrix;
using testing::HasSubstr;

constexpr std::array<wavemm_side, 2> kSides{WAVEMM_SIDE_A, WAVEMM_SIDE_B};

class PackedTypes : public OnBackend {
 protected:
  /// Just enough, between margins, and aligned to no more than 16 bytes.
  [[nodiscard]] Operand memory_for(const wavemm_matrix& operand, wavemm_side side) const {
    const auto bytes = static_cast<std::int64_t>(packed_bytes(operand, side));
    return {*device, *stream, {.offset = 16}, Type::e4m3, 1, bytes};
  }

  [[nodiscard]] wavemm_matrix pack_into(const Operand& memory, const wavemm_matrix& operand,
                                        wavemm_side side) const {
    const wavemm_options options = options_for(*device, *stream);
    wavemm_matrix packed{};
    check(wavemm_pack(&operand, side, memory.on_device().data, memory.on_device().cols, &options,
                      &packed));
    return packed;
  }

  /// Packs A of the case, or its transpose as a B.
  void expect_same_elements(const Case& spec, wavemm_side side) const;
};
WAVEMM_INSTANTIATE_MANY_KERNELS(PackedTypes);

std::int64_t differences(const Matrix& x, const Matrix& y) {
  std::int64_t count = 0;
  for (int part = 0; part < facts(x.type).parts; ++part) {
    for (std::int64_t i = 0; i < x.rows * x.cols * x.batches; ++i) {
      const std::int64_t row = i % x.rows, col = i / x.rows % x.cols, batch = i / x.rows / x.cols;
      if (x.part(part).get(row, col, batch) != y.part(part).get(row, col, batch)) ++count;
    }
  }
  return count;
}

void PackedTypes::expect_same_elements(const Case& spec, wavemm_side side) const {
  SCOPED_TRACE(testing::Message() << spec << "; side " << side);
  const auto as_side = [=](const Matrix& a) { return side == WAVEMM_SIDE_A ? a : a.transposed(); };
  Operand source(*device, *stream, spec.a, spec.input, spec.shape.m, spec.shape.k,
                 spec.shape.batches);
  generate(source.on_host(), harness::Distribution::normal, 1);
  source.upload();
  const wavemm_matrix operand = as_side(source.on_device()).api();
  Operand memory = memory_for(operand, side);
  memory.fill_with_nan();
  const wavemm_matrix packed = pack_into(memory, operand, side);

  const Type type = spec.input == Type::i4 ? Type::i8 : spec.input;
  ASSERT_EQ(packed.data, memory.on_device().data);
  ASSERT_EQ(packed.type, facts(type).api_type);
  ASSERT_EQ(std::tie(packed.rows, packed.cols, packed.batches),
            std::tie(operand.rows, operand.cols, operand.batches));
  memory.download();
  const Matrix copy =
      as_side({memory.on_host().data, type, packed.rows, packed.cols, packed.batches,
               packed.row_stride, packed.col_stride, packed.batch_stride});
  EXPECT_EQ(copy.col_stride, 1);
  EXPECT_EQ(copy.row_stride * facts(type).bytes % 16, 0);
  EXPECT_EQ(copy.batch_stride * facts(type).bytes % 16, 0);
  ASSERT_LE(copy.span_bytes(), memory.on_host().span_bytes());
  EXPECT_EQ(differences(source.on_host(), copy), 0);
  EXPECT_TRUE(memory.only_elements_were_written());
  EXPECT_TRUE(source.unchanged());
}

TEST_P(PackedTypes, HaveTheSameElementsInAlignedLines) {
  Cases cases;
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::e4m3, Type::e5m2,
                          Type::i8, Type::u8, Type::i4, Type::c32, Type::c64}) {
    for (const Shape& shape : {Shape{67, 1, 523, 2}, Shape{3, 1, 5, 7}, Shape{1, 1, 1}}) {
      cases.push_back({.shape = shape, .input = type});
    }
  }
  cases = vary(cases, {as_is, [](Case& c) { c.a.order = Order::col_major; }});
  cases =
      vary(cases, {both(packed, fenced(Fence::page_after)), unaligned, by_pointers, [](Case& c) {
                     c.a.step = 3;
                     c.a.col_sign = -1;
                   }});
  Sample sample(GetParam());
  for (const Case& spec : sample.in_order(cases)) {
    if (!sample.takes(spec, 1)) continue;
    for (const wavemm_side side : kSides) expect_same_elements(spec, side);
  }
}

// The graph packs too, so each replay sees new inputs with no wait between the steps.
TEST_P(PackedTypes, ServeInProducts) {
  constexpr Shape kShape{37, 45, 83, 2};
  const Cases cases{make_case(Family::bf16, kShape, {by_pointers}),
                    make_case(Family::mixed_integers, kShape, {unaligned}),
                    make_case(Family::mixed_fp8, kShape, {[](Case& c) { c.b.shared = true; }}),
                    make_case(Family::c32, kShape, {[](Case& c) { c.b.conjugate = true; }})};
  for (const Case& spec : cases) {
    Trial trial = make_trial(spec);
    const wavemm_problem original = trial.problem;
    const Operand a = memory_for(original.a, WAVEMM_SIDE_A);
    const Operand b = memory_for(original.b, WAVEMM_SIDE_B);
    const harness::Graph graph = stream->capture([&] {
      trial.problem.a = pack_into(a, original.a, WAVEMM_SIDE_A);
      trial.problem.b = pack_into(b, original.b, WAVEMM_SIDE_B);
      trial.run();
    });
    for (const Values& values : kBothWays) {
      trial.load(values);
      graph(*stream);
      EXPECT_TRUE(trial.is_right());
      EXPECT_TRUE(trial.passes()) << "with the same copies";
    }
  }
}

TEST_P(PackedTypes, AnEmptyOperandNeedsNoMemory) {
  const wavemm_options options = options_for(*device, *stream);
  for (const wavemm_side side : kSides) {
    const wavemm_matrix operand = wavemm_row_major(nullptr, WAVEMM_F16, 5, 0, 1);
    EXPECT_EQ(packed_bytes(operand, side), 0);
    wavemm_matrix packed{};
    EXPECT_EQ(wavemm_pack(&operand, side, nullptr, 0, &options, &packed), WAVEMM_SUCCESS);
    EXPECT_EQ(packed.rows, 5);
  }
}

TEST_P(PackedTypes, AWrongCallNamesItsCauseAndWritesNothing) {
  const Operand source(*device, *stream, {}, Type::f16, 24, 40);
  const wavemm_matrix good = source.on_device().api();
  Operand memory = memory_for(good, WAVEMM_SIDE_B);
  generate(memory.on_host(), harness::Distribution::normal, 1);
  memory.upload();
  std::byte* const address = memory.on_device().at(0, 0);
  const std::size_t enough = packed_bytes(good, WAVEMM_SIDE_B);
  const wavemm_options options = options_for(*device, *stream);
  const auto refusal = [&](const wavemm_matrix* operand, wavemm_side side, void* to,
                           std::size_t bytes) {
    wavemm_matrix packed{};
    EXPECT_NE(wavemm_pack(operand, side, to, bytes, &options, &packed), WAVEMM_SUCCESS);
    EXPECT_EQ(packed.type, 0);
    EXPECT_TRUE(memory.unchanged());
    return std::string(wavemm_last_error());
  };
  EXPECT_THAT(refusal(nullptr, WAVEMM_SIDE_B, address, enough), HasSubstr("operand is null"));
  EXPECT_THAT(refusal(&good, 2, address, enough), HasSubstr("side is 2"));
  EXPECT_THAT(refusal(&good, WAVEMM_SIDE_B, address, enough - 1), HasSubstr("bytes is"));
  EXPECT_THAT(refusal(&good, WAVEMM_SIDE_B, nullptr, enough), HasSubstr("memory is"));
  EXPECT_THAT(refusal(&good, WAVEMM_SIDE_B, address + 8, enough), HasSubstr("aligned to 16"));
  const auto with = [&](const std::function<void(wavemm_matrix&)>& mistake) {
    wavemm_matrix operand = good;
    mistake(operand);
    return refusal(&operand, WAVEMM_SIDE_B, address, enough);
  };
  EXPECT_THAT(with([](auto& x) { x.data = nullptr; }), HasSubstr("data is null"));
  EXPECT_THAT(with([=](auto& x) { x.data = address; }), HasSubstr("shares elements"));
  EXPECT_THAT(with([](auto& x) { x.type = WAVEMM_I32; }), HasSubstr("i32"));
  EXPECT_THAT(with([](auto& x) { x.rows = -1; }), HasSubstr("rows is negative"));
  EXPECT_THAT(with([](auto& x) { x.rows = x.cols = INT64_MAX; }), HasSubstr("overflow"));
  EXPECT_EQ(wavemm_pack(&good, WAVEMM_SIDE_B, address, enough, &options, nullptr),
            WAVEMM_INVALID_ARGUMENT);
  EXPECT_EQ(wavemm_packed_bytes(&good, WAVEMM_SIDE_B, nullptr), WAVEMM_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace wavemm::conformance
