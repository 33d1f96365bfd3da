// Where the tests run, and how much of each the simulator gets.
#pragma once

#include <gtest/gtest.h>
#include <wavemm/wavemm.h>

#include <limits>
#include <ostream>
#include <string>
#include <vector>

#include "tests/conformance/case.hpp"

namespace wavemm::conformance {

/// Kinds of place, which a suite joins with |.
inline constexpr unsigned kCpu = 1;
inline constexpr unsigned kCards = 2;
inline constexpr unsigned kOneSimulator = 4;  ///< For what does not depend on the target.
inline constexpr unsigned kSimulators = kOneSimulator | 8;
inline constexpr unsigned kOpencl = 16;
inline constexpr unsigned kOpenclOnHostMemory = 32;
inline constexpr unsigned kHardware = kCpu | kCards;
inline constexpr unsigned kGpus = kCards | kSimulators;
inline constexpr unsigned kEverywhere = kCpu | kGpus | kOpencl;

struct Place {
  wavemm_backend backend;
  const char* arch = nullptr;                        ///< Only for the simulator.
  double share = 1;                                  ///< Of a Sample's usual budget.
  int most_cases = std::numeric_limits<int>::max();  ///< Of each Sample.
  bool host_memory = false;                          ///< Only for OpenCL.
};

/// As test names end: "cuda", "sim_gfx1201_wave64".
std::ostream& operator<<(std::ostream& out, const Place& place);

/// Those of `make test`.
std::vector<Place> quick_places(unsigned kinds);
/// Those of `make test-full`: more simulated targets, with more cases.
std::vector<Place> slow_places(unsigned kinds);
/// Simulated targets that differ in their types, and take only a few cases of each list.
std::vector<Place> few_case_places();
std::vector<Place> simulated_places(const std::vector<const char*>& archs);

/// The part of a list of cases that a place runs. Hardware runs all. The simulator goes through
/// them in an order that is seeded by its target and the test, and runs the first and each later
/// one that its budget of multiply-adds still has room for. So the targets cover different cases.
/// WAVEMM_TEST_ALL_CASES=1 lifts the budget.
class Sample {
 public:
  explicit Sample(const Place& place);

  [[nodiscard]] Cases in_order(Cases cases) const;

  /// Spends the work of running the case that often, if there is room.
  bool takes(const Case& spec, std::size_t runs);

 private:
  Place place_;
  double spent_ = 0;
  int taken_ = 0;
};

}  // namespace wavemm::conformance

#define WAVEMM_INSTANTIATE_ON(Suite, quick, slow)                                                 \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(quick), testing::PrintToStringParamName()); \
  INSTANTIATE_TEST_SUITE_P(SlowSim, Suite, testing::ValuesIn(slow),                               \
                           testing::PrintToStringParamName())

#define WAVEMM_INSTANTIATE(Suite, kinds) \
  WAVEMM_INSTANTIATE_ON(Suite, quick_places(kinds), slow_places(kinds))

/// For a suite that compiles so much that only one simulated target is quick.
#define WAVEMM_INSTANTIATE_SPARING(Suite, kinds) \
  WAVEMM_INSTANTIATE_ON(Suite, quick_places((kinds) | kOneSimulator), slow_places(kSimulators))

/// Everywhere, for a suite with so many kernels that the simulator runs it only as a slow one.
#define WAVEMM_INSTANTIATE_MANY_KERNELS(Suite) \
  WAVEMM_INSTANTIATE_ON(Suite, quick_places(kHardware), few_case_places())
