// The AMD lane maps, against the output of AMD's Matrix Instruction Calculator.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>

#include "issued.hpp"

namespace wave_tests {
namespace {

using nlohmann::json;

/// The same for a builtin and its instruction, which each generation punctuates in its own way.
std::string plain(const std::string& name) {
  static const std::regex noise("^v_|_w32|_w64|_gfx12|_1k|_");
  return std::regex_replace(name, noise, "");
}

json table(int lanes, int slots, int bits, const auto& place) {
  json made;
  for (int slot = 0; slot < slots; ++slot) {
    made["slots"].push_back({slot * bits / 32, slot * bits % 32, bits});
    for (int lane = 0; lane < lanes; ++lane) made["lanes"][lane].push_back(place(lane, slot));
  }
  return made;
}

/// The calculator has no gfx950. These figures are from Composable Kernel's xdlops_gemm.hpp: each
/// lane has a run of k, and its sums in groups of four rows.
void add_gfx950(json::array_t& records) {
  struct Figures {
    const char* name;
    int side, run, bits;
  };
  for (const Figures of : {Figures{"f32_16x16x32_f16", 16, 8, 16},
                           {"f32_32x32x16_f16", 32, 8, 16},
                           {"f32_16x16x32_bf16", 16, 8, 16},
                           {"f32_32x32x16_bf16", 32, 8, 16},
                           {"i32_16x16x64_i8", 16, 16, 8},
                           {"i32_32x32x32_i8", 32, 16, 8}}) {
    const int side = of.side, blocks = 64 / side;
    const auto in_a = [&](int lane, int i) { return json{lane % side, lane / side * of.run + i}; };
    const auto in_b = [&](int lane, int i) { return json{lane / side * of.run + i, lane % side}; };
    const auto in_c = [&](int lane, int i) {
      return json{i / 4 * 4 * blocks + lane / side * 4 + i % 4, lane % side};
    };
    records.push_back({{"instruction", std::string("v_mfma_") + of.name},
                       {"wave", 64},
                       {"opsel", 0},
                       {"m", side},
                       {"n", side},
                       {"k", of.run * blocks},
                       {"A", table(64, of.run, of.bits, in_a)},
                       {"B", table(64, of.run, of.bits, in_b)},
                       {"CD", table(64, side * side / 64, 32, in_c)}});
  }
}

std::string bits_at(const Bytes& bytes, int first, int count) {
  std::string bits;
  for (int i = first; i < first + count; ++i) bits += "01"[bytes.at(i / 8) >> i % 8 & 1];
  return bits;
}

void expect_as_recorded(const Passed& passed, const json& record, const char* operand, int rows,
                        int cols) {
  SCOPED_TRACE(operand);
  EXPECT_EQ(std::pair(passed.rows, passed.cols), std::pair(rows, cols));
  EXPECT_TRUE(json(passed.lanes) == record.at("lanes"))
      << json::diff(passed.lanes, record["lanes"])[0];
  ASSERT_EQ(passed.slots.size() * 8, record.at("slots").size() * passed.bits);
  for (int slot = 0; const std::array<int, 3> where : record.at("slots")) {
    const auto [vgpr, low_bit, width] = where;
    EXPECT_EQ(bits_at(passed.registers, 32 * vgpr + low_bit, width),
              bits_at(passed.slots, slot * passed.bits, passed.bits))
        << "slot " << slot;
    ++slot;
  }
}

struct Family {
  std::string name, recorded_as;
  std::size_t issued;
};

void PrintTo(const Family& family, std::ostream* out) { *out << family.name; }

class LaneMaps : public testing::TestWithParam<Family> {};

INSTANTIATE_TEST_SUITE_P(, LaneMaps,
                         testing::Values(Family{"rdna3", "rdna3", 24}, Family{"rdna4", "rdna4", 32},
                                         Family{"cdna1", "cdna1", 8}, Family{"cdna2", "cdna2", 9},
                                         Family{"cdna3", "cdna3", 19},
                                         Family{"cdna4", "cdna3", 17}),
                         testing::PrintToStringParamName());

TEST_P(LaneMaps, AreAmds) {
  const std::filesystem::path folder = WAVEMM_AMD_LAYOUTS;
  if (!exists(folder)) GTEST_SKIP() << "AMD's tables are not in " << folder;
  json::array_t records = json::parse(std::ifstream(folder / (GetParam().recorded_as + ".json")));
  if (GetParam().name == "cdna4") add_gfx950(records);

  const std::vector<Issued> all = issued_by(GetParam().name);
  EXPECT_EQ(all.size(), GetParam().issued);
  for (const Issued& issued : all) {
    SCOPED_TRACE(issued.builtin);
    const int wave = issued.builtin.find("_w32") != std::string::npos ? 32 : 64;
    const auto record = std::ranges::find_if(records, [&](const json& entry) {
      return plain(entry.at("instruction")) == plain(issued.builtin) && entry.at("wave") == wave &&
             entry.at("opsel") == 0;
    });
    ASSERT_TRUE(record != records.end()) << "AMD's tables have no such instruction";
    const int m = record->at("m"), n = record->at("n"), k = record->at("k");
    expect_as_recorded(issued.a, record->at("A"), "A", m, k);
    expect_as_recorded(issued.b, record->at("B"), "B", k, n);
    expect_as_recorded(issued.c, record->at("CD"), "C", m, n);
    expect_as_recorded(issued.d, record->at("CD"), "D", m, n);
  }
}

}  // namespace
}  // namespace wave_tests
