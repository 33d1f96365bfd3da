// The simulator's decoding of registers, against the vendors' tables.
#include "layouts.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

namespace wavemm::sim {
namespace {

using nlohmann::json;

Operand from_table(const json& table, Format format) {
  Operand operand{format, {}, [&table](int lane, int slot) -> std::optional<Place> {
                    const json& place = table["lanes"].at(lane).at(slot);
                    if (place.is_null()) return std::nullopt;
                    return Place{place[0], place[1]};
                  }};
  for (const json& slot : table["slots"]) {
    EXPECT_EQ(slot[2], format.bits);
    operand.first_bits.push_back(32 * slot[0].get<int>() + slot[1].get<int>());
  }
  return operand;
}

Format format_named(const std::string& name, int gfx, bool is_signed) {
  const bool fnuz = gfx == 0x942;
  const std::map<std::string, Format> formats{{"f64", kF64},
                                              {"f32", kF32},
                                              {"xf32", kF32},
                                              {"f16", kF16},
                                              {"bf16", kBf16},
                                              {"1k", kBf16},
                                              {"i32", kI32},
                                              {"i8", kI8},
                                              {"iu8", {8, 0, 0, is_signed}},
                                              {"iu4", {4, 0, 0, is_signed}},
                                              {"fp8", fnuz ? kE4m3Fnuz : kE4m3},
                                              {"bf8", fnuz ? kE5m2Fnuz : kE5m2}};
  return formats.at(name);
}

void expect_record(const Gpu& gpu, const json& record) {
  const int gfx = gpu.target().gfx;
  const int m = record["m"];
  const int n = record["n"];
  const int k = record["k"];
  // Such as "v_mfma_f32", "16x16x32" and "_fp8_bf8".
  const std::string name = record["instruction"];
  const std::string shape = fmt::format("_{}x{}x{}", m, n, k);
  const std::string sum = name.substr(7, name.find(shape) - 7);
  std::string types = name.substr(name.find(shape) + shape.size());
  if (types[0] == '_') types.erase(0, 1);
  const std::string a = types.substr(0, types.find('_'));
  const std::string b = types.substr(types.find('_') + 1);

  // Clang keeps the older targets' names for the instructions that gfx942 renamed.
  std::string builtin = name.substr(2);
  if (gfx >= 0x1100) {
    builtin += fmt::format("_w{}{}", gpu.wave(), gfx >= 0x1200 ? "_gfx12" : "");
  } else if (gfx >= 0x942 && (a == "f16" || a == "bf16" || a == "f32" || a == "f64")) {
    builtin = "mfma_" + sum + shape + (a == "bf16" ? "bf16_1k" : a);
  }
  for (int signs = 0; signs < (a.starts_with("iu") ? 4 : 1); ++signs) {
    expect_product(
        gpu, {builtin, m, n, k, from_table(record["A"], format_named(a, gfx, signs & kSignedA)),
              from_table(record["B"], format_named(b, gfx, signs & kSignedB)),
              from_table(record["CD"], format_named(sum, gfx, true)),
              signs | (record["opsel"] != 0 ? kOpsel : 0)});
  }
}

class SimAmdTables : public testing::TestWithParam<std::string> {};

ON_GPUS(SimAmdTables, "rdna3", "rdna4", "cdna1", "cdna2", "cdna3");

TEST_P(SimAmdTables, EveryRecord) {
  std::ifstream file(WAVEMM_AMD_LAYOUTS "/" + GetParam() + ".json");
  if (!file) GTEST_SKIP() << "AMD's tables are not in " WAVEMM_AMD_LAYOUTS;
  const std::map<std::string, std::string> gpus{{"rdna3", "gfx1100"},
                                                {"rdna4", "gfx1201"},
                                                {"cdna1", "gfx908"},
                                                {"cdna2", "gfx90a"},
                                                {"cdna3", "gfx942"}};
  const json records = json::parse(file);
  ASSERT_FALSE(records.empty());
  for (const json& record : records) {
    const bool wide = GetParam().starts_with("rdna") && record["wave"] == 64;
    expect_record(Gpu(gpus.at(GetParam()) + (wide ? "_wave64" : "")), record);
    if (GetParam() == "cdna3" && !record["instruction"].get<std::string>().ends_with("xf32")) {
      expect_record(Gpu("gfx950"), record);
    }
  }
}

/// As Composable Kernel describes them: a run of k in each lane, and sums in groups of four rows.
TEST(SimLayouts, Gfx950) {
  const Gpu gpu("gfx950");
  for (const auto& [type, format] : {std::pair{"f16", kF16}, {"bf16", kBf16}, {"i8", kI8}}) {
    for (const int size : {16, 32}) {
      const bool integer = format.bits == 8;
      const int run = 128 / format.bits;
      const int k = run * 64 / size;
      expect_product(
          gpu,
          {fmt::format("mfma_{}_{}x{}x{}_{}", integer ? "i32" : "f32", size, size, k, type), size,
           size, k,
           packed(format, run,
                  [=](int lane, int slot) { return Place{lane % size, lane / size * run + slot}; }),
           packed(format, run,
                  [=](int lane, int slot) { return Place{lane / size * run + slot, lane % size}; }),
           packed(integer ? kI32 : kF32, size * size / 64, [=](int lane, int slot) {
             return Place{slot / 4 * 8 + lane / size * 4 + slot % 4, lane % size};
           })});
    }
  }
}

/// NVIDIA's layouts are sums of steps: one for each bit of the slot, and one for lane % 4.
/// Lane / 4 counts the rows of A and C, and the columns of B.
Operand by_steps(Format format, int lane_step, const std::vector<Place>& steps, bool transposed) {
  return packed(format, 1 << steps.size(), [=](int lane, int slot) {
    Place place{lane / 4, lane % 4 * lane_step};
    for (int bit = 0; bit < std::ssize(steps); ++bit) {
      place.row += (slot >> bit & 1) * steps[bit].row;
      place.column += (slot >> bit & 1) * steps[bit].column;
    }
    return transposed ? Place{place.column, place.row} : place;
  });
}

struct PtxShape {
  int m, k, lane_step;
  std::vector<Place> a, b;
};

void expect_mma(const Gpu& gpu, const PtxShape& shape, const std::string& types, Format a, Format b,
                Format c) {
  const auto sums = shape.m == 8 ? std::vector<Place>{{0, 1}} : std::vector<Place>{{0, 1}, {8, 0}};
  expect_product(gpu,
                 {"mma_sync", shape.m, 8, shape.k, by_steps(a, shape.lane_step, shape.a, false),
                  by_steps(b, shape.lane_step, shape.b, true), by_steps(c, 2, sums, false), 0,
                  fmt::format("mma.sync.aligned.m{}n8k{}.row.col.{}", shape.m, shape.k, types)});
}

TEST(SimLayouts, MmaSync) {
  const Gpu gpu("sm_90");
  for (const PtxShape& shape : {PtxShape{16, 8, 2, {{0, 1}, {8, 0}}, {{0, 1}}},
                                {16, 16, 2, {{0, 1}, {8, 0}, {0, 8}}, {{0, 1}, {0, 8}}}}) {
    expect_mma(gpu, shape, "f32.f16.f16.f32", kF16, kF16, kF32);
    expect_mma(gpu, shape, "f16.f16.f16.f16", kF16, kF16, kF16);
    expect_mma(gpu, shape, "f32.bf16.bf16.f32", kBf16, kBf16, kF32);
  }
  for (const PtxShape& shape :
       {PtxShape{16, 4, 1, {{8, 0}}, {}}, {16, 8, 1, {{8, 0}, {0, 4}}, {{0, 4}}}}) {
    expect_mma(gpu, shape, "f32.tf32.tf32.f32", kF32, kF32, kF32);
    expect_mma(gpu, shape, "f64.f64.f64.f64", kF64, kF64, kF64);
  }
  expect_mma(gpu, {8, 4, 1, {}, {}}, "f64.f64.f64.f64", kF64, kF64, kF64);
  expect_mma(gpu, {16, 16, 1, {{8, 0}, {0, 4}, {0, 8}}, {{0, 4}, {0, 8}}}, "f64.f64.f64.f64", kF64,
             kF64, kF64);
  expect_mma(gpu, {16, 16, 4, {{0, 1}, {0, 2}, {8, 0}}, {{0, 1}, {0, 2}}}, "s32.u8.u8.s32", kU8,
             kU8, kI32);
  const PtxShape bytes{16, 32, 4, {{0, 1}, {0, 2}, {8, 0}, {0, 16}}, {{0, 1}, {0, 2}, {0, 16}}};
  expect_mma(gpu, bytes, "s32.s8.u8.s32", kI8, kU8, kI32);
  expect_mma(gpu, bytes, "satfinite.s32.u8.s8.s32", kU8, kI8, kI32);
  expect_mma(gpu, bytes, "f32.e4m3.e5m2.f32", kE4m3, kE5m2, kF32);
  expect_mma(gpu, bytes, "f32.e5m2.e4m3.f32", kE5m2, kE4m3, kF32);
}

}  // namespace
}  // namespace wavemm::sim
