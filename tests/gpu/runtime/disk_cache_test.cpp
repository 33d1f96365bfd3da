#include "gpu/disk_cache.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <thread>
#include <vector>

namespace wavemm::gpu {
namespace {

namespace fs = std::filesystem;

class DiskCacheTest : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root_); }

  [[nodiscard]] fs::path only_file() const { return fs::directory_iterator(folder_)->path(); }

  fs::path root_ = fs::path(testing::TempDir()) / ("wavemm-cache-" + std::to_string(getpid()));
  fs::path folder_ = root_ / "nested";
  DiskCache cache_{folder_};
};

TEST_F(DiskCacheTest, ReturnsWhatWasStoredUnderTheSameKey) {
  const std::string value("code\0with\nany bytes", 19);
  EXPECT_EQ(cache_.load("key"), std::nullopt);
  cache_.store("key", value);
  EXPECT_EQ(cache_.load("key"), value);
  EXPECT_EQ(cache_.load("other key"), std::nullopt);
}

TEST_F(DiskCacheTest, IsPrivate) {
  cache_.store("key", "code");
  EXPECT_EQ(fs::status(root_).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(folder_).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(only_file()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(DiskCacheTest, IgnoresAFileThatOthersMayWrite) {
  cache_.store("key", "code");
  fs::permissions(only_file(), fs::perms::group_write, fs::perm_options::add);
  EXPECT_EQ(cache_.load("key"), std::nullopt);
}

TEST_F(DiskCacheTest, IgnoresAFileCutOffAtAnyLength) {
  cache_.store("key", "some code");
  for (auto size = fs::file_size(only_file()); size-- > 0;) {
    fs::resize_file(only_file(), size);
    EXPECT_EQ(cache_.load("key"), std::nullopt) << size;
  }
  cache_.store("key", "some code");
  EXPECT_EQ(cache_.load("key"), "some code");
}

TEST_F(DiskCacheTest, IgnoresAChangedByte) {
  cache_.store("key", "some code");
  std::fstream(only_file()).seekp(-1, std::ios::end).put('!');
  EXPECT_EQ(cache_.load("key"), std::nullopt);
}

TEST_F(DiskCacheTest, IgnoresTheFileOfAnotherKey) {
  cache_.store("new", "code");
  const fs::path name = only_file();
  fs::remove(name);
  cache_.store("old", "code");
  fs::rename(only_file(), name);
  EXPECT_EQ(cache_.load("new"), std::nullopt);
}

TEST_F(DiskCacheTest, WorksAsAMissWhereItCannotWrite) {
  for (const char* folder : {"/dev/null/cache", ""}) {
    const DiskCache nowhere(folder);
    nowhere.store("key", "code");
    EXPECT_EQ(nowhere.load("key"), std::nullopt);
  }
}

TEST_F(DiskCacheTest, DropsTheLeastRecentlyUsedAndNothingOfTheUsers) {
  const DiskCache small(folder_, 2500);
  const std::string value(1000, 'x');
  small.store("used", value);
  small.store("idle", value);
  std::ofstream(folder_ / "notes.txt") << std::string(5000, 'n');
  for (const auto& entry : fs::directory_iterator(folder_)) {
    fs::last_write_time(entry, fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
  EXPECT_EQ(small.load("used"), value);
  small.store("new", value);
  EXPECT_EQ(small.load("idle"), std::nullopt);
  EXPECT_EQ(small.load("used"), value);
  EXPECT_EQ(small.load("new"), value);
  EXPECT_EQ(fs::file_size(folder_ / "notes.txt"), 5000);
}

TEST_F(DiskCacheTest, RacingWritersNeverShowAPartOfAFile) {
  const std::string value(1 << 18, 'x');
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (int round = 0; round < 20; ++round) {
        cache_.store("key", value);
        EXPECT_TRUE(cache_.load("key") == value);
      }
    });
  }
}

// In a child process, so that the environment stays as it was.
TEST(DiskCacheDeathTest, FolderFollowsItsVariableThenXdgThenHome) {
  const auto report = [] {
    for (const char* name : {"WAVEMM_CACHE_DIR", "XDG_CACHE_HOME", "HOME"}) {
      setenv(name, (std::string("/") + name).c_str(), 1);
    }
    for (const char* name : {"WAVEMM_CACHE_DIR", "XDG_CACHE_HOME", "HOME", "none"}) {
      std::cerr << DiskCache::default_folder() << ' ';
      unsetenv(name);
    }
    std::_Exit(0);
  };
  EXPECT_EXIT(report(), testing::ExitedWithCode(0),
              R"("/WAVEMM_CACHE_DIR" "/XDG_CACHE_HOME/wavemm" "/HOME/.cache/wavemm" "")");
}

}  // namespace
}  // namespace wavemm::gpu
