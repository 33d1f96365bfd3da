#include "gpu/target.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <regex>

#include "core/error.hpp"

namespace wavemm::gpu {
namespace {

struct Row {
  std::string_view name;
  Family family;
  int block_kib, unit_kib;  ///< Shared memory.
  int register_kib;
  std::array<int, 3> rates;
  int dram_bytes_per_cycle;
  int units, l2_mib;
  int chiplets = 1;
};

// Round figures from data sheets. They only rank plans.
constexpr std::array kRows{
    Row{"gfx908", Family::cdna, 64, 64, 512, {512, 128, 32}, 800, 120, 8},
    Row{"gfx90a", Family::cdna, 64, 64, 512, {512, 128, 128}, 950, 110, 8},
    Row{"gfx942", Family::cdna, 64, 64, 512, {1024, 128, 128}, 2500, 304, 32, 8},
    Row{"gfx950", Family::cdna, 160, 160, 512, {2048, 128, 64}, 3300, 256, 32, 8},
    Row{"gfx1100", Family::rdna3, 64, 128, 768, {512, 128, 4}, 380, 48, 6},
    Row{"gfx1101", Family::rdna3, 64, 128, 768, {512, 128, 4}, 250, 30, 4},
    Row{"gfx1102", Family::rdna3, 64, 128, 512, {512, 128, 4}, 110, 16, 2},
    Row{"gfx1103", Family::rdna3, 64, 128, 512, {512, 128, 4}, 35, 6, 2},
    Row{"gfx1150", Family::rdna3, 64, 128, 512, {512, 128, 4}, 40, 8, 2},
    Row{"gfx1151", Family::rdna3, 64, 128, 768, {512, 128, 4}, 90, 20, 2},
    Row{"gfx1200", Family::rdna4, 64, 128, 768, {1024, 128, 4}, 100, 16, 4},
    Row{"gfx1201", Family::rdna4, 64, 128, 768, {1024, 128, 4}, 210, 32, 8},
    Row{"sm_80", Family::nvidia, 163, 164, 256, {1024, 64, 64}, 1400, 108, 40},
    Row{"sm_86", Family::nvidia, 99, 100, 256, {256, 128, 2}, 550, 82, 6},
    Row{"sm_87", Family::nvidia, 163, 164, 256, {512, 128, 2}, 150, 16, 4},
    Row{"sm_89", Family::nvidia, 99, 100, 256, {256, 128, 2}, 400, 128, 72},
    Row{"sm_90", Family::nvidia, 227, 228, 256, {2048, 128, 128}, 1667, 132, 50},
    Row{"sm_100", Family::nvidia, 227, 228, 256, {1024, 128, 64}, 4000, 148, 126},
    Row{"sm_120", Family::nvidia, 99, 100, 256, {256, 128, 2}, 700, 170, 96},
};

constexpr Row kOtherNvidia{"", Family::nvidia, 99, 100, 256, {256, 128, 2}, 400, 64, 8};
constexpr Row kOtherAmd{"", Family::plain, 64, 64, 256, {0, 64, 4}, 250, 40, 4};
constexpr std::size_t kMaxNameBytes = 64;

}  // namespace

Target Target::parse(std::string_view text) {
  std::string name(text.substr(0, kMaxNameBytes));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const std::regex form(
      "(sm_([1-9][0-9]{1,2}))a?|(gfx([1-9][0-9]{1,2}[0-9a-f]))((?::sramecc[+-])?(?::xnack[+-])?)"
      "(:wave64)?");
  std::smatch parts;
  if (!std::regex_match(name, parts, form)) {
    fail(WAVEMM_INVALID_ARGUMENT,
         "arch is '{}', not a GPU such as gfx1100, gfx1201:wave64, gfx942:xnack- or sm_80", name);
  }
  const bool nvidia = parts[1].matched;
  const std::string bare = parts[nvidia ? 1 : 3];
  const auto* found = std::ranges::find(kRows, bare, &Row::name);
  const Row& row = found != kRows.end() ? *found : nvidia ? kOtherNvidia : kOtherAmd;
  Target target{.processor = bare + parts[5].str(),
                .family = row.family,
                .number = nvidia ? std::stoi(parts[2]) : std::stoi(parts[4], nullptr, 16),
                .shared_bytes_per_block = row.block_kib << 10,
                .shared_bytes_per_unit = row.unit_kib << 10,
                .registers_per_unit = row.register_kib << 8,
                .chiplets = row.chiplets,
                .half_rate = row.rates[0],
                .f32_rate = row.rates[1],
                .f64_rate = row.rates[2],
                .dram_bytes_per_cycle = row.dram_bytes_per_cycle,
                .typical_units = row.units,
                .typical_l2_bytes = std::int64_t{row.l2_mib} << 20};
  if (parts[6].matched && !target.is_rdna()) {
    fail(WAVEMM_INVALID_ARGUMENT, "arch is '{}', but only RDNA3 and RDNA4 take :wave64", name);
  }
  target.wave_size = parts[6].matched || (!nvidia && target.number < 0x1000) ? 64 : 32;
  if (target.is_hopper()) target.processor += "a";
  return target;
}

bool Target::has_matrix_unit(Type type) const {
  if (type == Type::f32) return family == Family::cdna;
  if (type == Type::f64) return is_nvidia() || (family == Family::cdna && number != 0x908);
  if (type == Type::tf32) return is_nvidia() || (family == Family::cdna && number == 0x942);
  if (type == Type::u8) return is_nvidia() || is_rdna();
  if (is_fp8(type)) {
    return is_nvidia() ? number >= 89
                       : family == Family::rdna4 || (family == Family::cdna && number == 0x950);
  }
  return family != Family::plain;
}

int Target::matrix_rate(Type type) const {
  if (type == Type::f32) return f32_rate;
  if (type == Type::f64) return f64_rate;
  const bool bytes_gain_nothing =
      family == Family::rdna3 || (family == Family::cdna && number < 0x942);
  return bytes_of(type) == 1 && bytes_gain_nothing ? half_rate : half_rate * 2 / bytes_of(type);
}

int Target::fma_rate(Type type) const {
  if (type != Type::f64) return f32_rate;
  return f64_rate < f32_rate ? f64_rate : f64_rate / 2;  // Only a matrix unit keeps up with f32.
}

bool Target::sums_in(Type type) const {
  return is_rdna() ? bytes_of(type) == 2 : is_nvidia() && type == Type::f16;
}

std::vector<std::string> Target::known() {
  std::vector<std::string> names;
  names.reserve(kRows.size());
  for (const Row& row : kRows) names.emplace_back(row.name);
  return names;
}

}  // namespace wavemm::gpu
