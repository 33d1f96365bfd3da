// The checks of types, flags, scalars and math, which come before any back end.
#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/problem.hpp"
#include "tests/api/fails_with.hpp"

namespace wavemm {
namespace {

using testing::HasSubstr;

class Arguments : public testing::Test {
 protected:
  /// A product of 4x4 matrices that lie well apart. Nothing reads them.
  void use(wavemm_type a, wavemm_type b, wavemm_type d) {
    p = wavemm_product(wavemm_row_major(memory.data(), a, 4, 4, 4),
                       wavemm_row_major(&memory[1024], b, 4, 4, 4),
                       wavemm_row_major(&memory[2048], d, 4, 4, 4));
  }
  void use(wavemm_type all) { use(all, all, all); }

  [[nodiscard]] wavemm_status status() const {
    try {
      checked(p);
      return WAVEMM_SUCCESS;
    } catch (const Error& error) {
      return error.status();
    }
  }

  void expect_refused(const std::string& cause, wavemm_status expected = WAVEMM_INVALID_ARGUMENT) {
    EXPECT_THAT([&] { checked(p); }, FailsWith(expected, cause));
  }

  alignas(16) std::array<std::byte, 4096> memory{};
  wavemm_problem p{};
};

TEST_F(Arguments, TypesAreThoseOfTheHeadersTableAndNoOthers) {
  using Types = std::set<wavemm_type>;
  const Types floats{WAVEMM_F32, WAVEMM_F16, WAVEMM_BF16, WAVEMM_E4M3, WAVEMM_E5M2};
  const std::vector<std::pair<Types, Types>> table{
      {{WAVEMM_F32}, floats},
      {{WAVEMM_F16}, floats},
      {{WAVEMM_BF16}, floats},
      {{WAVEMM_E4M3, WAVEMM_E5M2}, floats},
      {{WAVEMM_I8, WAVEMM_U8, WAVEMM_I4},
       {WAVEMM_I32, WAVEMM_I8, WAVEMM_U8, WAVEMM_F32, WAVEMM_F16, WAVEMM_BF16}},
      {{WAVEMM_F64}, {WAVEMM_F64}},
      {{WAVEMM_C32}, {WAVEMM_C32}},
      {{WAVEMM_C64}, {WAVEMM_C64}}};
  for (wavemm_type a = 1; a <= WAVEMM_C64; ++a) {
    for (wavemm_type b = 1; b <= WAVEMM_C64; ++b) {
      for (wavemm_type d = 1; d <= WAVEMM_C64; ++d) {
        const bool listed = std::ranges::any_of(table, [&](const auto& row) {
          return row.first.contains(a) && row.first.contains(b) && row.second.contains(d);
        });
        use(a, b, d);
        EXPECT_EQ(status(), listed ? WAVEMM_SUCCESS : WAVEMM_UNSUPPORTED)
            << a << ' ' << b << ' ' << d;
      }
    }
  }
}

TEST_F(Arguments, AWrongTypeIsNamed) {
  use(WAVEMM_I8, WAVEMM_E4M3, WAVEMM_F32);
  expect_refused("a.type (i8) and b.type (e4m3) differ", WAVEMM_UNSUPPORTED);
  use(WAVEMM_I32);
  expect_refused("a.type is i32", WAVEMM_UNSUPPORTED);
  use(WAVEMM_I4);
  expect_refused("d.type i4", WAVEMM_UNSUPPORTED);
  use(static_cast<wavemm_type>(Type::tf32));
  expect_refused("not a wavemm_type");
}

TEST_F(Arguments, OnlyAAndBAreConjugatedAndOnlyIfComplex) {
  for (const wavemm_type type : {WAVEMM_C32, WAVEMM_F32}) {
    use(type);
    p.b.flags = WAVEMM_CONJUGATE;
    EXPECT_FALSE(checked(p).a.conjugate);
    EXPECT_EQ(checked(p).b.conjugate, type == WAVEMM_C32);
    EXPECT_EQ(checked(p).transposed().a.conjugate, type == WAVEMM_C32);
    p.beta = 1;
    p.c.flags = WAVEMM_CONJUGATE;
    expect_refused("c.flags has WAVEMM_CONJUGATE");
    p.d.flags = WAVEMM_CONJUGATE;
    expect_refused("d.flags has WAVEMM_CONJUGATE");
  }
}

TEST_F(Arguments, ImaginaryScalarsAreForComplexTypesAndCountAsNotZero) {
  use(WAVEMM_F32);
  p.beta_imag = 1;
  expect_refused("beta_imag is 1, but d.type is f32");
  p.alpha_imag = NAN;
  expect_refused("alpha_imag is nan");

  use(WAVEMM_C64);
  p.alpha = 0;
  EXPECT_EQ(checked(p).k, 0);
  EXPECT_FALSE(checked(p).reads_c());
  p.alpha_imag = p.beta_imag = 2;
  EXPECT_EQ(checked(p).k, 4);
  EXPECT_TRUE(checked(p).reads_c());
  EXPECT_THAT(to_string(checked(p)), HasSubstr("alpha=0+2i"));
}

TEST_F(Arguments, ScalarsOfAnI32DAreI32) {
  for (const double wrong : {0.5, 0x1p31, -0x1p31 - 1, double{NAN}, double{INFINITY}}) {
    use(WAVEMM_I8, WAVEMM_I8, WAVEMM_I32);
    p.beta = wrong;
    expect_refused("beta is");
    p.alpha = wrong;
    expect_refused("alpha is");
    p.c.type = p.d.type = WAVEMM_I8;
    EXPECT_EQ(status(), WAVEMM_SUCCESS);
  }
  use(WAVEMM_I8, WAVEMM_I8, WAVEMM_I32);
  p.alpha = 0x1p31 - 1;
  p.beta = -0x1p31;
  EXPECT_EQ(status(), WAVEMM_SUCCESS);
}

TEST_F(Arguments, MathCountsOnlyForItsTypes) {
  for (const wavemm_math math :
       {WAVEMM_MATH_PLAIN, WAVEMM_MATH_SPLIT, WAVEMM_MATH_TF32, WAVEMM_MATH_FAST_SUMS}) {
    for (const wavemm_type type :
         {WAVEMM_F32, WAVEMM_C32, WAVEMM_E5M2, WAVEMM_F64, WAVEMM_C64, WAVEMM_BF16, WAVEMM_I8}) {
      use(type);
      p.math = math;
      const bool counts = math == WAVEMM_MATH_FAST_SUMS ? type == WAVEMM_E5M2
                                                        : type == WAVEMM_F32 || type == WAVEMM_C32;
      EXPECT_EQ(checked(p).math, counts ? static_cast<Math>(math) : Math::standard)
          << math << ' ' << type;
    }
  }
  for (const wavemm_math wrong : {-1, WAVEMM_MATH_FAST_SUMS + 1}) {
    p.math = wrong;
    expect_refused("math is " + std::to_string(wrong));
  }
}

TEST_F(Arguments, AComplexNumberIsAlignedAsItsParts) {
  use(WAVEMM_C64);
  p.a.data = &memory[8];
  EXPECT_EQ(status(), WAVEMM_SUCCESS);
  p.a.data = &memory[4];
  expect_refused("a.data is not aligned");
}

TEST_F(Arguments, I4TakesHalfAByte) {
  use(WAVEMM_I4, WAVEMM_I4, WAVEMM_I8);
  p.a.data = &memory[2048 - 8];
  EXPECT_EQ(status(), WAVEMM_SUCCESS);
  p.a.data = &memory[2048 - 7];
  expect_refused("d shares elements with a");
}

TEST_F(Arguments, AnArrayOfPointersIsAlignedAndHasNoBatchStride) {
  use(WAVEMM_I8);
  p.a.flags = WAVEMM_POINTER_ARRAY;
  EXPECT_TRUE(checked(p).a.indirect);
  p.a.data = &memory[4];
  expect_refused("a.data is not aligned");
  p.a.data = nullptr;
  expect_refused("a.data is null");
  p.a.batch_stride = 16;
  expect_refused("a.batch_stride is 16");
  p.a.flags = 1U << 20;
  expect_refused("a.flags");
}

TEST_F(Arguments, ArraysOfPointersMayLieSideBySideButOnlyCIsD) {
  use(WAVEMM_F32);
  for (wavemm_matrix* matrix : {&p.a, &p.c, &p.d}) {
    matrix->flags = WAVEMM_POINTER_ARRAY;
    matrix->batches = 2;
  }
  p.beta = 1;
  p.a.data = &memory[2048 + 2 * sizeof(void*)];
  EXPECT_EQ(checked(p).c, checked(p).d);
  p.c.batches = 1;
  expect_refused("d shares elements with c");
  p.a.data = p.d.data;
  expect_refused("d shares elements with a");
  p.d.row_stride = 0;
  expect_refused("elements of d share memory");
}

}  // namespace
}  // namespace wavemm
