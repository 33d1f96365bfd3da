#include "bench/input/random_cases.hpp"

#include <algorithm>
#include <cmath>

#include "core/formatted.hpp"
#include "core/types.hpp"

namespace wavemm::bench {
namespace {

using harness::Type;

constexpr std::int64_t kMaxSize = 16384, kMaxBatches = 4096, kAlignment = 16;
constexpr double kMaxBytes = 256 << 20;
/// Half a millisecond of an H100's 16-bit units.
constexpr double kMaxCost = 0x1p38;
/// Past an H100's cache, in few enough copies that their graphs are quick to make.
constexpr double kRotatingBytes = 128 << 20, kMaxCopies = 32;

struct Mix {
  int weight;
  Type a, b, d;
  wavemm_math math = WAVEMM_MATH_DEFAULT;
};

constexpr auto kMixes = std::to_array<Mix>({{10, Type::bf16, Type::bf16, Type::bf16},
                                            {8, Type::f16, Type::f16, Type::f16},
                                            {1, Type::bf16, Type::bf16, Type::f32},
                                            {1, Type::f16, Type::f16, Type::f32},
                                            {7, Type::f32, Type::f32, Type::f32},
                                            {2, Type::f32, Type::f32, Type::f32, WAVEMM_MATH_TF32},
                                            {4, Type::f64, Type::f64, Type::f64},
                                            {3, Type::e4m3, Type::e4m3, Type::bf16},
                                            {1, Type::e5m2, Type::e4m3, Type::f16},
                                            {4, Type::i8, Type::i8, Type::i32},
                                            {2, Type::c32, Type::c32, Type::c32},
                                            {1, Type::c64, Type::c64, Type::c64}});

/// The standard library's distributions differ from one implementation to the next.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(harness::random_bits(seed, 0)) {}

  double unit() {
    return static_cast<double>(harness::random_bits(state_, thrown_++) >> 11) * 0x1p-53;
  }
  bool chance(double probability) { return unit() < probability; }

  std::int64_t log_uniform(std::int64_t least, std::int64_t most) {
    const auto low = static_cast<double>(least), high = static_cast<double>(most + 1);
    return std::min(most, static_cast<std::int64_t>(low * std::pow(high / low, unit())));
  }

  const Mix& mix() {
    int total = 0;
    for (const Mix& mix : kMixes) total += mix.weight;
    double left = unit() * total;
    return *std::ranges::find_if(kMixes, [&](const Mix& mix) { return (left -= mix.weight) < 0; });
  }

 private:
  std::uint64_t state_, thrown_ = 0;
};

Settings draw(Dice& dice, const Mix& mix, Settings settings) {
  const auto set = [&](std::string_view key, const auto& value) {
    settings.insert({key, {fmt::to_string(value)}});
  };
  if (!settings.contains("precision") && !settings.contains("a_type")) {
    set("a_type", flag_name(mix.a));
    set("b_type", flag_name(mix.b));
    set("d_type", flag_name(mix.d));
    set("math", kMaths.at(mix.math).name);
  }
  // Peers take bytes only as aligned TN, or little else.
  const bool for_peers = facts(mix.a).bytes == 1 && dice.chance(0.75);
  const bool aligned = for_peers || dice.chance(0.5);
  for (const char* key : {"m", "n", "k"}) {
    set(key, round_up(dice.log_uniform(1, kMaxSize), aligned ? kAlignment : 1));
  }
  const auto operation = [&] { return dice.chance(0.5) ? 'N' : dice.chance(0.5) ? 'T' : 'C'; };
  set("transA", for_peers ? 'T' : operation());
  set("transB", for_peers ? 'N' : operation());
  set("batch_count", dice.chance(0.3) ? dice.log_uniform(2, kMaxBatches) : 1);
  set("beta", dice.chance(0.3) ? 1 : 0);
  set("requested_solution", 12);
  return settings;
}

bool is_small_enough(const Case& test) {
  const int bytes = facts(test.product.a.type).bytes;
  const int slowness = bytes <= 2 ? 1 : test.product.compute == Type::tf32 ? 2 : 12;
  return test.bytes() <= kMaxBytes && test.operations() * slowness <= kMaxCost;
}

}  // namespace

Workload random_cases(std::int64_t count, std::uint64_t seed, const Settings& fixed) {
  constexpr int kMostTries = 100;  // Sizes that the user fixed may be past the bounds.
  Dice dice(seed);
  Workload workload;
  for (std::int64_t i = 1; i <= count; ++i) {
    const Mix& mix = dice.mix();
    Case test;
    for (int tries = 0; tries < kMostTries; ++tries) {
      test = make_case(draw(dice, mix, fixed), formatted("random case {}", i));
      if (!test.fault.empty() || is_small_enough(test)) break;
    }
    if (test.fault.empty()) {
      const harness::Product& it = test.product;
      const std::string_view family = facts(it.compute == Type::tf32 ? it.compute : it.a.type).name;
      test.name =
          formatted("{}/{}{}{}", family, test.name,
                    it.d.type == it.a.type ? "" : formatted("-to-{}", facts(it.d.type).name),
                    it.reads_c() ? "-beta" : "");
      test.named = true;
      if (!fixed.contains("rotating") && !fixed.contains("flush_batch_count")) {
        test.least_copies =
            std::llround(std::min(std::ceil(kRotatingBytes / test.bytes()), kMaxCopies));
      }
    }
    workload.add(std::move(test));
  }
  return workload;
}

}  // namespace wavemm::bench
