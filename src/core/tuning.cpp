#include "core/tuning.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "core/create_once.hpp"
#include "core/environment.hpp"
#include "core/formatted.hpp"
#include "core/log.hpp"
#include "core/tuning_file.hpp"

namespace wavemm {
namespace {

namespace fs = std::filesystem;

/// An entry serves problems whose every size is within this factor of its own.
constexpr double kNear = 1.125;

fs::path find_file() {
  if (const fs::path named = environment("WAVEMM_TUNING_FILE"); !named.empty()) return named;
  const fs::path xdg = environment("XDG_CONFIG_HOME"), home = environment("HOME");
  if (xdg.is_absolute()) return xdg / "wavemm/tuning.json";
  return home.is_absolute() ? home / ".config/wavemm/tuning.json" : fs::path();
}

// Stored entries are found by these two texts, so no release may change them.

std::string key_of(const DeviceInfo& device) {
  return formatted("{} ({}, {} units)", device.name, device.arch, device.units);
}

/// "f16:k" is dense along k, in lines that start on multiples of 16 bytes.
std::string key_of(const Operand& x, char rows, char cols) {
  if (!x.given()) return "none";
  const bool by_rows = x.col_stride == 1 || (x.col_stride == 0 && x.row_stride != 1);
  const auto starts =
      reinterpret_cast<std::intptr_t>(x.data) * 8 |
      ((by_rows ? x.row_stride : x.col_stride) | x.batch_stride | x.offset) * bits_of(x.type);
  const bool dense = std::abs(by_rows ? x.col_stride : x.row_stride) <= 1;
  return formatted("{}:{}{}{}", name_of(x.type),
                   !dense    ? '-'
                   : by_rows ? cols
                             : rows,
                   x.indirect          ? ":pointers"
                   : starts % 128 != 0 ? ":unaligned"
                                       : "",
                   x.conjugate ? ":conjugate" : "");
}

std::string key_of(const Problem& p) {
  return formatted("a={} b={} c={} d={} math={}{}{}", key_of(p.a, 'm', 'k'),
                   key_of(p.b.transposed(), 'n', 'k'), key_of(p.c, 'm', 'n'), key_of(p.d, 'm', 'n'),
                   static_cast<int>(p.math), p.narrow_sums ? " narrow_sums=1" : "",
                   to_string(p.fused()));
}

TuningEntry entry_for(const Device& device, const Problem& p) {
  return {key_of(device.info()), key_of(p), {p.m, p.n, p.k, p.batches}};
}

double farthest_ratio(const TuningEntry& x, const TuningEntry& y) {
  double ratio = 1;
  for (std::size_t i = 0; i < x.sizes.size(); ++i) {
    const auto [least, most] = std::minmax(x.sizes[i], y.sizes[i]);
    if (least != most)
      ratio = std::max(
          ratio, static_cast<double>(most) / static_cast<double>(std::max<std::int64_t>(least, 1)));
  }
  return ratio;
}

struct Tuning {
  Tuning() {
    try {
      entries = read_tuning_file(path);
    } catch (const Error& error) {
      fault = error.what();
    }
  }

  static Tuning& get() {
    static constinit std::atomic<Tuning*> instance = nullptr;
    return create_once(instance, [] { return std::make_unique<Tuning>(); });
  }

  fs::path path = find_file();
  std::vector<TuningEntry> entries;
  std::string fault;
  std::atomic<bool> warned = false;
};

}  // namespace

std::optional<Plan> tuned_plan(const Device& device, const Problem& problem) {
  Tuning& tuning = Tuning::get();
  if (!tuning.fault.empty() && !tuning.warned.exchange(true)) {
    log_line(tuning.fault + ". It is left as it is, and plans are the defaults");
  }
  if (tuning.entries.empty()) return {};
  const TuningEntry wanted = entry_for(device, problem);
  std::multimap<double, const TuningEntry*> near;
  for (const TuningEntry& entry : tuning.entries) {
    const double ratio = farthest_ratio(entry, wanted);
    if (ratio <= kNear && entry.problem == wanted.problem && entry.device == wanted.device) {
      near.emplace(ratio, &entry);
    }
  }
  for (const auto& [ratio, entry] : near) {
    try {
      const Plan plan = parse_plan(entry->plan);
      device.check(problem, plan);
      return plan;
    } catch (const Error& error) {
      if (logging()) log_line(formatted("passing over a tuned {}", error.what()));
    }
  }
  return {};
}

void save_tuned_plan(const Device& device, const Problem& problem, const Plan& plan) {
  TuningEntry entry = entry_for(device, problem);
  entry.plan = to_string(plan);
  add_to_tuning_file(usable_tuning_file(), entry);
}

const char* usable_tuning_file() {
  const Tuning& tuning = Tuning::get();
  if (!tuning.fault.empty()) throw Error(WAVEMM_INVALID_ARGUMENT, tuning.fault);
  if (tuning.path.empty()) {
    fail(WAVEMM_UNAVAILABLE, "there is no place for a tuning file: set WAVEMM_TUNING_FILE or HOME");
  }
  return tuning.path.c_str();
}

}  // namespace wavemm
