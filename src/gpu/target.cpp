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
  int units, l2_mib;
  int chiplets = 1;
};

constexpr std::array kRows{
    Row{"gfx908", Family::cdna, 64, 64, 512, 120, 8},
    Row{"gfx90a", Family::cdna, 64, 64, 512, 110, 8},
    Row{"gfx942", Family::cdna, 64, 64, 512, 304, 32, 8},
    Row{"gfx950", Family::cdna, 160, 160, 512, 256, 32, 8},
    Row{"gfx1100", Family::rdna3, 64, 128, 768, 48, 6},
    Row{"gfx1101", Family::rdna3, 64, 128, 768, 30, 4},
    Row{"gfx1102", Family::rdna3, 64, 128, 512, 16, 2},
    Row{"gfx1103", Family::rdna3, 64, 128, 512, 6, 2},
    Row{"gfx1150", Family::rdna3, 64, 128, 512, 8, 2},
    Row{"gfx1151", Family::rdna3, 64, 128, 768, 20, 2},
    Row{"gfx1200", Family::rdna4, 64, 128, 768, 16, 4},
    Row{"gfx1201", Family::rdna4, 64, 128, 768, 32, 8},
    Row{"sm_80", Family::nvidia, 163, 164, 256, 108, 40},
    Row{"sm_86", Family::nvidia, 99, 100, 256, 82, 6},
    Row{"sm_87", Family::nvidia, 163, 164, 256, 16, 4},
    Row{"sm_89", Family::nvidia, 99, 100, 256, 128, 72},
    Row{"sm_90", Family::nvidia, 227, 228, 256, 132, 50},
    Row{"sm_100", Family::nvidia, 227, 228, 256, 148, 126},
    Row{"sm_120", Family::nvidia, 99, 100, 256, 170, 96},
};

constexpr Row kOtherNvidia{"", Family::nvidia, 99, 100, 256, 64, 8};
constexpr Row kOtherAmd{"", Family::plain, 64, 64, 256, 40, 4};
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
                .typical_units = row.units,
                .typical_l2_bytes = std::int64_t{row.l2_mib} << 20};
  if (parts[6].matched && !target.is_rdna()) {
    fail(WAVEMM_INVALID_ARGUMENT, "arch is '{}', but only RDNA3 and RDNA4 take :wave64", name);
  }
  target.wave_size = parts[6].matched || (!nvidia && target.number < 0x1000) ? 64 : 32;
  if (target.is_hopper()) target.processor += "a";
  return target;
}

std::vector<std::string> Target::known() {
  std::vector<std::string> names;
  names.reserve(kRows.size());
  for (const Row& row : kRows) names.emplace_back(row.name);
  return names;
}

}  // namespace wavemm::gpu
