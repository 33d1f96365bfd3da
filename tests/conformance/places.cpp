#include "tests/conformance/places.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/environment.hpp"
#include "core/types.hpp"
#include "tests/conformance/dice.hpp"

namespace wavemm::conformance {
namespace {

constexpr double kBudget = 0x1p31;

Place simulated(const char* arch) { return {WAVEMM_BACKEND_SIM, arch}; }

/// In multiply-adds of a 16-bit matrix instruction, on whole tiles, with a tile's set-up.
double work_of(const Case& spec) {
  constexpr int kTile = 64, kSetUpAsDepth = 128, kCostOfWideTypes = 6;
  const auto [m, n, k, batches] = spec.shape;
  const int parts = facts(spec.input).parts;
  const std::int64_t work =
      batches * round_up(m, kTile) * round_up(n, kTile) * (round_up(k, kTile) + kSetUpAsDepth);
  return static_cast<double>(work) * parts * parts *
         (facts(spec.input).bytes <= 2 ? 1 : kCostOfWideTypes);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Place& place) {
  std::string name = wavemm_backend_name(place.backend);
  if (place.arch != nullptr) name.append("_").append(place.arch);
  if (place.host_memory) name.append("_host");
  std::ranges::replace(name, ':', '_');
  return out << name;
}

std::vector<Place> quick_places(unsigned kinds) {
  std::vector<Place> places;
  const auto add = [&](unsigned kind, const std::vector<Place>& more) {
    if ((kinds & kind) == kind) places.insert(places.end(), more.begin(), more.end());
  };
  add(kCpu, {{WAVEMM_BACKEND_CPU}});
  add(kCards, {{WAVEMM_BACKEND_CUDA}, {WAVEMM_BACKEND_HIP}});
  add(kOpencl, {{WAVEMM_BACKEND_OPENCL}});
  add(kOpenclOnHostMemory, {{.backend = WAVEMM_BACKEND_OPENCL, .host_memory = true}});
  add(kOneSimulator, {{WAVEMM_BACKEND_SIM, "gfx1100", 0.5, 6}});
  add(kSimulators,
      {{WAVEMM_BACKEND_SIM, "gfx1201", 0.25, 3}, {WAVEMM_BACKEND_SIM, "gfx942", 0.25, 3}});
  return places;
}

std::vector<Place> slow_places(unsigned kinds) {
  if ((kinds & kSimulators) != kSimulators) return {};
  // A target with no matrix unit is slower to simulate, and one of the last five has only other
  // facts than a target before it.
  const auto briefly = [](const char* arch) { return Place{WAVEMM_BACKEND_SIM, arch, 0.25, 3}; };
  return {simulated("gfx1100"),
          simulated("gfx1201"),
          simulated("gfx942"),
          simulated("gfx908"),
          simulated("gfx90a"),
          simulated("gfx950"),
          simulated("gfx1100:wave64"),
          simulated("gfx1201:wave64"),
          simulated("sm_80"),
          simulated("sm_90"),
          briefly("gfx1030"),
          briefly("gfx906"),
          briefly("gfx1103"),
          briefly("gfx1151"),
          briefly("gfx1200"),
          briefly("sm_89"),
          briefly("sm_120")};
}

std::vector<Place> simulated_places(const std::vector<const char*>& archs) {
  std::vector<Place> places(archs.size());
  std::ranges::transform(archs, places.begin(), [](const char* arch) { return simulated(arch); });
  return places;
}

std::vector<Place> few_case_places() {
  std::vector<Place> places =
      simulated_places({"gfx1100", "gfx1201", "gfx90a", "gfx942", "sm_89", "sm_90"});
  for (Place& place : places) place.most_cases = 4;
  return places;
}

Sample::Sample(const Place& place) : place_(place) {}

Cases Sample::in_order(Cases cases) const {
  if (place_.backend != WAVEMM_BACKEND_SIM) return cases;
  // The test's name ends in the target's.
  Dice dice(
      std::hash<std::string>{}(testing::UnitTest::GetInstance()->current_test_info()->name()));
  dice.shuffle(cases);
  return cases;
}

bool Sample::takes(const Case& spec, std::size_t runs) {
  const double after = spent_ + work_of(spec) * static_cast<double>(runs);
  const bool limited =
      place_.backend == WAVEMM_BACKEND_SIM && environment("WAVEMM_TEST_ALL_CASES") != "1";
  const bool spent = taken_ == place_.most_cases || (taken_ > 0 && after > kBudget * place_.share);
  if (limited && spent) return false;
  ++taken_;
  spent_ = after;
  return true;
}

}  // namespace wavemm::conformance
