// The library reads its tuning file once, so the tests of that run in a child process.
#include "core/tuning.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "core/tuning_file.hpp"
#include "tests/api/fails_with.hpp"

namespace wavemm {
namespace {

namespace fs = std::filesystem;

/// Takes any plan but one with a band.
class Example final : public Device {
 public:
  Example() {
    info_.name = "Example";
    info_.arch = "any";
    info_.units = 4;
  }
  [[nodiscard]] std::vector<Plan> plans(const Problem&) const override { return {{}}; }
  void check(const Problem&, const Plan& plan) const override {
    require_of_plan(plan.band == 0, "no");
  }
  [[nodiscard]] std::size_t workspace_bytes(const Problem&, const Plan&) const override {
    return 0;
  }
  void prepare(const Problem&, const Plan&) override {}
  void run(const Problem&, const Plan&, const Resources&) override {}
  void copy(const Problem&, void*) override {}
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

 private:
  DeviceInfo info_;
};

Problem product_of(std::int64_t m) {
  alignas(16) static char memory;
  return {m,
          64,
          32,
          1,
          {&memory, Type::f32, 32, 1},
          {&memory, Type::f32, 1, 32},
          {},
          {&memory, Type::f32, 64, 1}};
}

/// Prints the tile_m that each problem gets, or 0.
[[noreturn]] void print_tuned(const fs::path& file, const std::vector<Problem>& problems) {
  setenv("WAVEMM_TUNING_FILE", file.c_str(), 1);
  for (const Problem& problem : problems)
    fmt::print(stderr, "{};", tuned_plan(Example(), problem).value_or(Plan{}).tile_m);
  _exit(0);
}

class Tuning : public testing::Test {
 protected:
  Tuning() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
  ~Tuning() override { fs::remove_all(folder); }

  void write(const std::string& text) const {
    fs::create_directories(folder);
    std::ofstream(file) << text;
  }
  static std::string text_of(const fs::path& path) {
    return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  }

  const fs::path version_1 = fs::path(WAVEMM_SOURCE_DIR) / "tests/core/tuning_v1.json";
  const fs::path folder =
      fs::path(testing::TempDir()) /
      fmt::format("wavemm-{}-{}", getuid(),
                  testing::UnitTest::GetInstance()->current_test_info()->name());
  const fs::path file = folder / "tuning.json";
};

TEST_F(Tuning, AFileOfVersion1ServesTheNearestValidEntryOfTheSameKind) {
  Problem fused = product_of(801).with_fusion([](Fusion& fusion) {
    fusion.bias = {product_of(1).a.data, Type::f32, 0, 1};
    fusion.activation = WAVEMM_RELU;
  });
  fused.a = {fused.a.data, Type::f32, 1, 801};
  fused.c = fused.d;
  fused.math = Math::tf32;
  Problem less_accurate = product_of(800);
  less_accurate.math = Math::tf32;
  EXPECT_EXIT(print_tuned(version_1, {product_of(800), product_of(720), product_of(842), fused,
                                      product_of(700), product_of(400), less_accurate}),
              testing::ExitedWithCode(0), "^1;1;2;4;0;0;0;$");
}

TEST_F(Tuning, ADamagedFileGivesOneWarningAndDefaults) {
  write(text_of(version_1).substr(0, 500));
  EXPECT_EXIT(print_tuned(file, {product_of(800), product_of(880)}), testing::ExitedWithCode(0),
              "^wavemm: the tuning file [^\n]*tuning.json cannot be used[^\n]*\n0;0;$");
}

TEST_F(Tuning, AFileThatCannotBeReadIsNeverOverwritten) {
  for (const auto& [text, cause] :
       {std::pair<std::string, const char*>{R"({"version": 2, "entries": []})", "its version is 2"},
        {R"({"version": 1, "entries": [{"device": 5}]})", "string"},
        {R"({"version": 1, "entries": {}})", "object"},
        {"{,", "line 1"},
        {std::string(100'000, '['), "nested too deeply"},
        {std::string((16 << 20) + 1, ' '), "over the limit"}}) {
    write(text);
    EXPECT_THAT([&] { add_to_tuning_file(file, {}); }, FailsWith(WAVEMM_INVALID_ARGUMENT, cause));
    EXPECT_TRUE(text_of(file) == text) << cause;
  }
}

TEST_F(Tuning, AWriteKeepsAllElseInAFileAsAnEditorSavedIt) {
  std::string text = "\xef\xbb\xbf" + text_of(version_1);
  text.replace(text.find('\n'), 1, "\r\n");
  write(text);
  fs::create_symlink(file, folder / "link");
  TuningEntry entry = read_tuning_file(file).at(1);
  entry.plan = "kernel=\"new\"";
  add_to_tuning_file(folder / "link", entry);
  const std::vector<TuningEntry> entries = read_tuning_file(file);
  ASSERT_EQ(entries.size(), 5);
  EXPECT_EQ(entries[1].plan, entry.plan);
  EXPECT_EQ(entries[4].plan, "kernel=tiled tile_m=5");
  EXPECT_THAT(text_of(file), testing::HasSubstr("never change it"));
}

TEST_F(Tuning, WritesFromManyProcessesMerge) {
  constexpr int kProcesses = 6, kEach = 10;
  for (int process = 0; process < kProcesses; ++process) {
    if (fork() != 0) continue;
    for (int i = 0; i < kEach; ++i)
      add_to_tuning_file(file, {"device", "problem", {process, i, 1, 1}, "plan"});
    _exit(0);
  }
  while (wait(nullptr) > 0) {
  }
  EXPECT_EQ(read_tuning_file(file).size(), kProcesses * kEach);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

}  // namespace
}  // namespace wavemm
