#include "sim/banks.hpp"

#include <algorithm>
#include <bit>

namespace wavemm::sim {

/// docs/sim.md gives the sources, and says what is assumed.
BankCounter::Service BankCounter::service_of(Target target, int bytes, Access access) {
  const bool reads = access == Access::read;
  const Family family = family_of(target);
  Service service{target.gfx == 0x950 && reads ? 64 : 32, {}};
  if (reads && bytes == 16 && (family == Family::cdna || family == Family::rdna3)) {
    const auto phases = service.banks == 64
                            ? std::vector<Lanes>{0x0ff0f00f, 0xf00f0ff0}
                            : std::vector<Lanes>{0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000};
    for (int half = 0; half < target.wave_size; half += 32) {
      for (const Lanes phase : phases) service.phases.push_back(phase << half);
    }
    return service;
  }
  const int width = service.banks * 4 / bytes;
  for (int lane = 0; lane < target.wave_size; lane += width) {
    service.phases.push_back(first_lanes(width) << lane);
  }
  return service;
}

void BankCounter::open(Target target) {
  for (const Access access : {Access::read, Access::write}) {
    for (int size = 0; size < 3; ++size) {
      services_[static_cast<int>(access)][size] = service_of(target, 4 << size, access);
    }
  }
}

void BankCounter::count_log(Statistics& statistics) {
  std::array<const Entry*, kMaxWaveSize> next{};
  std::array<int, kMaxWaveSize> left{};
  const int lane_count = std::bit_width(logged_);
  for (int lane = 0; lane < lane_count; ++lane) {
    next[lane] = logs_[lane].data();
    left[lane] = static_cast<int>(logs_[lane].size());
  }
  // The lane with most left to do goes first, so that those which skipped a branch wait for it.
  for (;;) {
    const auto leader = std::max_element(left.begin(), left.begin() + lane_count) - left.begin();
    if (left[leader] == 0) break;
    const std::uint32_t instruction = next[leader]->instruction;
    Offsets offsets;
    Lanes lanes = 0;
    for (int lane = 0; lane < lane_count; ++lane) {
      if (left[lane] == 0 || next[lane]->instruction != instruction) continue;
      offsets[lane] = next[lane]++->offset;
      --left[lane];
      lanes |= Lanes{1} << lane;
    }
    const bool writes = (instruction & 1) != 0;
    const int bytes = static_cast<int>(instruction & 0xff) >> 1;
    ++statistics.shared_instructions;
    (writes ? statistics.write_conflicts : statistics.read_conflicts) +=
        extra_cycles(offsets, lanes, bytes, writes ? Access::write : Access::read);
  }
  for (int lane = 0; lane < lane_count; ++lane) logs_[lane].clear();
  logged_ = 0;
}

int BankCounter::extra_cycles(const Offsets& offsets, Lanes lanes, int bytes, Access access) const {
  // An aligned access takes a whole group of banks, so count in units of its size.
  const int shift = std::countr_zero(static_cast<unsigned>(std::max(bytes, 4)));
  const Service& service = services_[static_cast<int>(access)][shift - 2];
  const unsigned last_group = (service.banks * 4 >> shift) - 1;
  int extra = 0;
  for (const Lanes phase : service.phases) {
    std::array<std::uint8_t, 64> depths{};
    std::array<std::array<std::uint32_t, kMaxWaveSize>, 64> units;
    int deepest = 1;
    for (Lanes rest = lanes & phase; rest != 0; rest &= rest - 1) {
      const std::uint32_t unit = offsets[std::countr_zero(rest)] >> shift;
      const unsigned group = unit & last_group;
      int place = 0;
      while (place < depths[group] && units[group][place] != unit) ++place;
      if (place < depths[group]) continue;  // Lanes share a word for nothing.
      units[group][depths[group]++] = unit;
      deepest = std::max(deepest, place + 1);
    }
    extra += deepest - 1;
  }
  return extra;
}

}  // namespace wavemm::sim
