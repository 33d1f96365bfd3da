// What instructions do, beyond their layouts.
#include <climits>

#include "layouts.hpp"
#include "sim/elements.hpp"

namespace wavemm::sim {
namespace {

using enum FaultKind;
using testing::ElementsAre;

/// A wave whose every register of A, of B and of C holds the same.
struct Uniform {
  Uniform(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    for (int lane = 0; lane < 64; ++lane) {
      for (int bit = 0; bit < 512; bit += 32) {
        set_bits(lanes[lane].a, bit, 32, a);
        set_bits(lanes[lane].b, bit, 32, b);
        set_bits(lanes[lane].c, bit, 32, c);
      }
    }
  }

  [[nodiscard]] Outcome run(const Gpu& gpu, const std::string& name, int choice = 0,
                            int absent_lanes = 0) const {
    return gpu.run(gpu.target().sm != 0 ? "mma_sync" : name, threads(gpu.wave() - absent_lanes),
                   {nullptr, lanes.ints(), choice, 0, name.c_str()});
  }

  /// A register of D.
  [[nodiscard]] std::uint32_t result(const char* gpu, const std::string& name,
                                     int choice = 0) const {
    EXPECT_THAT(run(Gpu(gpu), name, choice), Succeeds());
    return get_bits(lanes[7].c, 32, 32);
  }

  Memory<Registers> lanes{64};
};

constexpr std::uint32_t kHalfOnes = 0x3c003c00;
const std::string kMma = "mma.sync.aligned.";

TEST(SimArithmetic, Gfx90aFlushesSubnormalsInSixteenBitInstructions) {
  const auto half = [](const char* gpu) {
    return Uniform(0x02000200, kHalfOnes, 0).result(gpu, "mfma_f32_16x16x16f16");
  };
  EXPECT_EQ(half("gfx942"), to_bits(0x1p-11F));
  EXPECT_EQ(half("gfx90a"), 0);
  // 2^-70 squared, sixteen times.
  const auto product = [](const char* gpu) {
    return Uniform(0x1c801c80, 0x1c801c80, 0).result(gpu, "mfma_f32_16x16x16bf16_1k");
  };
  EXPECT_EQ(product("gfx942"), to_bits(0x1p-136F));
  EXPECT_EQ(product("gfx90a"), 0);
  EXPECT_EQ(Uniform(1, to_bits(1), 0).result("gfx90a", "mfma_f32_16x16x4f32"), 4);
}

TEST(SimArithmetic, Tf32IsTruncated) {
  const std::uint32_t a = to_bits(1 + 0x1p-10F + 0x1.8p-11F);
  const std::uint32_t expected = to_bits(8 + 0x1p-7F);
  EXPECT_EQ(Uniform(a, to_bits(1), 0).result("gfx942", "mfma_f32_16x16x8_xf32"), expected);
  EXPECT_EQ(Uniform(a, to_bits(1), 0).result("sm_80", kMma + "m16n8k8.row.col.f32.tf32.tf32.f32"),
            expected);
}

TEST(SimArithmetic, IntegersWrapUnlessClamped) {
  const char* wmma = "wmma_i32_16x16x16_iu8_w32";
  EXPECT_EQ(Uniform(0x01010101, 0x01010101, INT_MAX).result("gfx1100", wmma), INT_MAX + 16U);
  EXPECT_EQ(Uniform(0x01010101, 0x01010101, INT_MAX).result("gfx1100", wmma, kClamped), INT_MAX);
  EXPECT_EQ(Uniform(~0U, 0x01010101, 1U << 31).result("gfx1100", wmma, kClamped | kSignedA),
            1U << 31);
  EXPECT_EQ(
      Uniform(1, 1, INT_MAX).result("sm_80", kMma + "m16n8k32.row.col.satfinite.s32.s8.s8.s32"),
      INT_MAX);
}

TEST(SimArithmetic, OnlyATiedInstructionKeepsTheOtherHalf) {
  const auto result = [](const char* name, int choice) {
    return Uniform(kHalfOnes, kHalfOnes, 0x40003c00).result("gfx1100", name, choice);
  };
  EXPECT_EQ(result("wmma_f16_16x16x16_f16_tied_w32", 0), 0x40004c40);
  EXPECT_EQ(result("wmma_f16_16x16x16_f16_tied_w32", kOpsel), 0x4c803c00);
  EXPECT_EQ(result("wmma_f16_16x16x16_f16_w32", 0), 0xffff4c40);
}

TEST(SimArithmetic, EveryCodeOfEachNarrowFormat) {
  const auto expect = [](Format format, float (*decode)(std::uint32_t), std::uint32_t largest,
                         bool has_infinity) {
    const std::uint32_t sign = 1 << (format.bits - 1);
    const bool fnuz = largest == sign - 1;
    for (std::uint32_t code = 0; code < 2 * sign; ++code) {
      const std::uint32_t magnitude = code % sign;
      if (has_infinity && magnitude == largest + 1) {
        ASSERT_EQ(decode(code), code < sign ? INFINITY : -INFINITY);
      } else if (magnitude > largest || (fnuz && code == sign)) {
        ASSERT_TRUE(std::isnan(decode(code))) << code;
      } else {
        ASSERT_EQ(to_bits(decode(code)), to_bits(format.value_of(code))) << code;
      }
    }
  };
  expect(kF16, from_f16, 0x7bff, true);
  expect(kBf16, from_bf16, 0x7f7f, true);
  expect(kE5m2, from_e5m2, 0x7b, true);
  expect(kE4m3, from_e4m3, 0x7e, false);
  expect(kE4m3Fnuz, from_e4m3_fnuz, 0x7f, false);
  expect(kE5m2Fnuz, from_e5m2_fnuz, 0x7f, false);
}

TEST(SimArithmetic, SixteenBitSumsRoundToNearestEven) {
  const auto expect = [](Format format, std::uint16_t (*encode)(float), std::uint32_t infinity) {
    for (std::uint32_t code = 0; code < infinity; ++code) {
      const auto tie = static_cast<float>((format.value_of(code) + format.value_of(code + 1)) / 2);
      ASSERT_EQ(encode(std::nextafter(tie, 0.0F)), code);
      ASSERT_EQ(encode(-tie), 0x8000 + code + code % 2);
      ASSERT_EQ(encode(std::nextafter(tie, INFINITY)), code + 1);
    }
    EXPECT_EQ(encode(INFINITY), infinity);
    EXPECT_GT(encode(from_bits(kInfinity + 1)), infinity);
  };
  expect(kF16, to_f16, 0x7c00);
  expect(kBf16, to_bf16, 0x7f80);
}

TEST(SimMatrix, Rdna3OperandsMustBeEqualInEverySixteenLanes) {
  for (const auto& [name, suffix, lane] :
       {std::tuple{"gfx1100", "w32", 19}, {"gfx1100_wave64", "w64", 51}}) {
    const Gpu gpu(name);
    const auto wmma = std::string("wmma_f32_16x16x16_f16_") + suffix;
    const Uniform wave(kHalfOnes, kHalfOnes, 0);
    EXPECT_THAT(wave.run(gpu, wmma), Succeeds());
    wave.lanes[lane].b[31] = 0;
    const auto pair = "threads " + std::to_string(lane - 16) + " and " + std::to_string(lane);
    EXPECT_THAT(wave.run(gpu, wmma), Faults(unequal_operands, pair + " differ in register 7 of B"));
    wave.lanes[lane].a[0] = 1;
    EXPECT_THAT(wave.run(gpu, wmma), Faults(unequal_operands, "register 0 of A"));
  }
}

TEST(SimMatrix, NeedsTheWholeWave) {
  const Uniform wave(0, 0, 0);
  EXPECT_THAT(wave.run(Gpu("gfx942"), "mfma_f32_16x16x4f32", 0, 32),
              Faults(divergence, "all 64 lanes, but thread 32 is not in the block"));
  EXPECT_THAT(wave.run(Gpu("sm_80"), kMma + "m8n8k4.row.col.f64.f64.f64.f64", 0, 1),
              Faults(divergence, "all 32 lanes"));
}

TEST(SimMatrix, RefusesOpcodesThatTheTargetLacks) {
  const Gpu gpu("sm_80");
  const Uniform wave(0, 0, 0);
  EXPECT_THAT(wave.run(gpu, kMma + "m16n8k32.row.col.f32.e4m3.e4m3.f32"),
              Faults(unsupported, "needs sm_89"));
  EXPECT_THAT(wave.run(gpu, kMma + "m16n8k4.row.col.f64.f64.f64.f64"),
              Faults(unsupported, "needs sm_90"));
  for (const char* rest :
       {"m16n8k16.row.col.f32.f16.bf16.f32", "m16n8k32.row.col.f32.f16.f16.f32",
        "m16n8k16.col.row.f32.f16.f16.f32", "m16n8k16.row.col.f32.f16.f16.f16",
        "m16n8k8.row.col.satfinite.f32.f16.f16.f32", "m16n8k8.row.col.f32.f16", ""}) {
    EXPECT_THAT(wave.run(gpu, kMma + rest), Faults(unsupported, "no instruction")) << rest;
  }
}

TEST(SimLanes, Ldmatrix) {
  const Gpu gpu("sm_80");
  const Memory out(128);
  const auto load = [&](const std::string& form, int stride, int choice = 0) {
    const std::string opcode = "ldmatrix.sync.aligned.m8n8." + form + ".shared.b16";
    return gpu.run("ldmatrix", {.block{32, 1, 1}},
                   {out.ints(), out.ints(), choice, stride, opcode.c_str()});
  };
  const auto pair = [](int low, int high) { return high << 16 | low; };
  // Rows are 24 elements apart. Lane 14 has, of the third matrix, row 3 and columns 4 and 5.
  ASSERT_THAT(load("x4", 48), Succeeds());
  EXPECT_EQ(out[4 * 14 + 2], pair(19 * 24 + 4, 19 * 24 + 5));
  ASSERT_THAT(load("x4.trans", 48), Succeeds());
  EXPECT_EQ(out[4 * 14 + 2], pair(20 * 24 + 3, 21 * 24 + 3));
  ASSERT_THAT(load("x2", 256), Succeeds());
  EXPECT_THAT((std::vector{out[1], out[2]}), ElementsAre(pair(1024, 1025), 0));

  EXPECT_EQ(load("x4", 48).statistics.read_conflicts, 0);
  EXPECT_EQ(load("x4", 128).statistics.read_conflicts, 4 * 7);
  EXPECT_THAT(load("x4", 24), Faults(misaligned, "thread 1 reads 16 bytes at offset 24"));
  EXPECT_THAT(load("x4", 256), Faults(out_of_bounds, "thread 16 reads"));
  EXPECT_THAT(load("x4", 16, 1), Faults(unwritten, "offset 2"));
  EXPECT_THAT(load("x4", 16, 2), Faults(out_of_bounds, "not in shared memory"));
  EXPECT_THAT(load("x3", 16), Faults(unsupported, "x3"));
}

TEST(SimLanes, IsShared) {
  const Memory out(4);
  ASSERT_THAT(Gpu("sm_80").run("is_shared", {}, {.out = out.ints()}), Succeeds());
  EXPECT_THAT(out.values(), ElementsAre(1, 1, 0, 0));
}

TEST(SimLanes, AmdIndices) {
  const Memory out(10);
  const Shape shape{.block{7, 5, 3}, .grid{2, 4, 6}};
  ASSERT_THAT(Gpu("gfx942").run("amd_indices", shape, {.out = out.ints()}), Succeeds());
  EXPECT_THAT(out.values(), ElementsAre(6, 4, 2, 1, 3, 5, 7, 5, 3, 140));
  ASSERT_THAT(Gpu("gfx1100").run("amd_indices", shape, {.out = out.ints()}), Succeeds());
  EXPECT_EQ(out[9], 108);
}

TEST(SimLanes, AmdExchanges) {
  const auto got = [](const char* name, int choice, int lane, int ended = 0) {
    const Gpu gpu(name);
    const Memory out(64);
    EXPECT_THAT(gpu.run("amd_lanes", threads(gpu.wave()), {nullptr, out.ints(), choice, ended}),
                Succeeds());
    return out[lane];
  };
  EXPECT_EQ(got("gfx942", 0, 63, 5), 105);
  // ds_bpermute, from 35 lanes on.
  EXPECT_EQ(got("gfx942", 1, 1), 136);
  EXPECT_EQ(got("gfx942", 1, 30, 5), 0);
  EXPECT_EQ(got("gfx1201_wave64", 1, 40), 111);
  EXPECT_EQ(got("gfx1100_wave64", 1, 40), 143);
  EXPECT_EQ(got("gfx1100_wave64", 1, 1), 104);
  EXPECT_EQ(got("gfx1100", 1, 1), 104);
  // permlane64.
  EXPECT_EQ(got("gfx1100_wave64", 2, 40), 108);
  EXPECT_EQ(got("gfx1100", 2, 8), 108);
}

TEST(SimLanes, AmdPerm) {
  const Memory out(1);
  for (const auto& [selectors, bytes] :
       {std::pair{0x07040301, 0x77443391}, {0x0d0c0809, 0xff00ff00}}) {
    ASSERT_THAT(Gpu("gfx1100").run("amd_perm", {}, {nullptr, out.ints(), 0, selectors}),
                Succeeds());
    EXPECT_EQ(out[0], bytes);
  }
}

}  // namespace
}  // namespace wavemm::sim
