// What is particular to the sim back end, through the public interface.
#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <vector>

#include "harness/simulated_device.hpp"
#include "tests/api/fails_with.hpp"
#include "tests/conformance/child.hpp"

namespace wavemm {
namespace {

namespace fs = std::filesystem;
using conformance::Child;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::Not;

class SimBackend : public testing::Test {
 protected:
  static constexpr int kSide = 20;

  void multiply(const char* arch) {
    options.arch = arch;
    check(wavemm_matmul(&problem, &options));
  }

  void expect_right(const char* arch) {
    std::ranges::fill(d, 0);
    multiply(arch);
    EXPECT_THAT(d, testing::Each(kSide)) << arch;
  }

  /// The library reads its variables once. Returns true unless this is that process.
  static bool ran_with(const std::map<std::string, std::string>& environment) {
    if (Child::is_fresh()) return false;
    EXPECT_TRUE(Child::fresh(environment).succeeds());
    return true;
  }

  static fs::path make_folder() {
    std::string pattern = fs::temp_directory_path() / "wavemm test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
    return pattern;
  }

  void TearDown() override { fs::remove_all(folder); }

  const fs::path folder = make_folder();
  const std::vector<std::uint16_t> ones = std::vector<std::uint16_t>(kSide * kSide, 0x3c00);
  std::vector<float> d = std::vector<float>(kSide * kSide);
  const wavemm_matrix input = wavemm_row_major(ones.data(), WAVEMM_F16, kSide, kSide, kSide);
  wavemm_problem problem = wavemm_product(input, input, row_major(d.data(), kSide, kSide));
  wavemm_options options{.size = sizeof(options), .backend = WAVEMM_BACKEND_SIM};
};

using SlowSimBackend = SimBackend;

TEST_F(SlowSimBackend, EveryListedTargetMultipliesAndAutoListsNone) {
  const std::vector<DeviceInfo> listed = devices(WAVEMM_BACKEND_SIM);
  for (const char* arch : {"gfx908", "gfx1151", "sm_120"}) {
    EXPECT_THAT(listed, Contains(Field(&DeviceInfo::arch, arch)));
  }
  for (int index = 0; index < std::ssize(listed); ++index) {
    EXPECT_EQ(listed[index].index, index);
    expect_right(listed[index].arch.c_str());
  }
  EXPECT_THAT(devices(WAVEMM_BACKEND_AUTO),
              Not(Contains(Field(&DeviceInfo::backend, WAVEMM_BACKEND_SIM))));
}

TEST_F(SimBackend, TakesTargetsThatItDoesNotList) {
  for (const char* arch : {"GFX1201:wave64", "gfx942:sramecc+:xnack-", "gfx1030", "sm_121"}) {
    expect_right(arch);
  }
}

TEST_F(SimBackend, RefusesAMissingOrImpossibleArch) {
  EXPECT_THAT([&] { multiply(nullptr); }, FailsWith(WAVEMM_INVALID_ARGUMENT, "arch is null"));
  EXPECT_THAT([&] { multiply("radeon"); }, FailsWith(WAVEMM_INVALID_ARGUMENT, "arch is 'radeon'"));
  EXPECT_THAT([&] { multiply("sm_75"); }, FailsWith(WAVEMM_UNSUPPORTED, "sm_80 or later"));
  EXPECT_THAT(d, testing::Each(0));
}

TEST_F(SimBackend, StatesOnlyTheDeparturesThatItModels) {
  for (const DeviceInfo& device : devices(WAVEMM_BACKEND_SIM)) {
    EXPECT_EQ(device.departures, device.arch == "gfx90a" ? WAVEMM_FLUSHES_SUBNORMALS : 0);
    EXPECT_EQ(device.truncating_sum_step, 0);
  }
}

TEST_F(SimBackend, RefusesWhatWouldTakeMinutes) {
  problem.a.cols = problem.b.rows = std::int64_t{1} << 30;
  problem.a.col_stride = problem.b.row_stride = 0;
  EXPECT_THAT([&] { multiply("gfx1100"); }, FailsWith(WAVEMM_UNSUPPORTED, "the limit is 2^38"));
  EXPECT_THAT(d, testing::Each(0));
}

TEST_F(SimBackend, FillsTheWorkspaceWithNanFirst) {
  std::vector<unsigned char> workspace(1 << 16);
  options.workspace = workspace.data();
  options.workspace_bytes = workspace.size();
  options.plan =
      "kernel=tiled tile_m=64 tile_n=64 tile_k=64 stages=1 waves_m=2 waves_n=2 band=1 split_k=1";
  expect_right("gfx1100");
  // The plan packs both inputs, and leaves unwritten what it took to align them.
  EXPECT_GE(std::ranges::count(workspace, 0xff), 256);
  EXPECT_EQ(workspace.back(), 0);
}

TEST_F(SimBackend, LogsTheStatisticsOfEachLaunch) {
  if (ran_with({{"WAVEMM_LOG", "1"}})) return;
  testing::internal::CaptureStderr();
  expect_right("gfx942");
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::ContainsRegex("wavemm_[a-z]+_f16.* on simulated gfx942: [1-9][0-9]* matrix "
                                     "instructions, .* [0-9]+ bank conflicts"));
}

TEST_F(SimBackend, ClangCompilesItsKernelsToo) {
  const fs::path clang = "/usr/bin/clang++-22";
  if (!fs::exists(clang)) GTEST_SKIP() << "needs " << clang;
  fs::create_symlink(clang, folder / "clang++");
  if (ran_with({{"WAVEMM_SIM_CXX", folder / "clang++"}, {"CXX", "false"}})) return;
  for (const char* arch : {"gfx1100", "gfx1201:wave64", "gfx950", "sm_80"}) expect_right(arch);
}

TEST_F(SimBackend, CxxMayHaveSeveralWordsAndNoCacheIsNeeded) {
  if (ran_with({{"WAVEMM_SIM_CXX", ""},
                {"CXX", "env c++ -pipe"},
                {"WAVEMM_CACHE_DIR", ""},
                {"XDG_CACHE_HOME", ""},
                {"HOME", ""}}))
    return;
  expect_right("gfx1100");
}

TEST_F(SimBackend, SaysSoIfTheCompilerIsMissing) {
  if (ran_with({{"WAVEMM_SIM_CXX", folder / "c++; true"}})) return;
  EXPECT_THAT([&] { multiply("gfx1100"); }, FailsWith(WAVEMM_UNAVAILABLE, "set WAVEMM_SIM_CXX"));
}

TEST_F(SimBackend, SaysSoIfTheCompilerIsNotOne) {
  if (ran_with({{"WAVEMM_SIM_CXX", "true"}})) return;
  EXPECT_THAT([&] { multiply("gfx1100"); }, FailsWith(WAVEMM_UNAVAILABLE, "neither GCC nor Clang"));
}

TEST_F(SimBackend, SaysSoIfTheSimulatorIsNotBesideTheLibrary) {
  if (ran_with({})) return;
  fs::copy(WAVEMM_LIBRARY, folder / "copy.so");
  void* copy = dlopen((folder / "copy.so").c_str(), RTLD_NOW);
  ASSERT_NE(copy, nullptr) << dlerror();
  auto* matmul = reinterpret_cast<decltype(wavemm_matmul)*>(dlsym(copy, "wavemm_matmul"));
  auto* message = reinterpret_cast<decltype(wavemm_last_error)*>(dlsym(copy, "wavemm_last_error"));
  options.arch = "gfx1100";
  EXPECT_EQ(matmul(&problem, &options), WAVEMM_UNAVAILABLE);
  EXPECT_THAT(message(), HasSubstr("needs libwavemm_sim.so beside libwavemm.so"));
}

}  // namespace
}  // namespace wavemm
