// No state of the kernel cache on disk can change a result.
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/conformance/child.hpp"
#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

namespace fs = std::filesystem;

using Files = std::vector<fs::path>;

Files files_in(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

/// Root may write to a read-only folder unless it gives that right up.
void respect_file_permissions() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> rights{};
  ASSERT_EQ(syscall(SYS_capget, &header, rights.data()), 0);
  rights[0].effective &= ~CAP_TO_MASK(CAP_DAC_OVERRIDE);
  ASSERT_EQ(syscall(SYS_capset, &header, rights.data()), 0);
}

void overwrite(const fs::path& file, std::uintmax_t from, std::uintmax_t count) {
  std::fstream bytes(file, std::ios::in | std::ios::out | std::ios::binary);
  ASSERT_TRUE(bytes.seekp(static_cast<std::streamoff>(from)) << std::string(count, '?'));
}

void cut_off(const fs::path& cache) {
  for (const fs::path& file : files_in(cache)) fs::resize_file(file, fs::file_size(file) / 2);
}

void empty_files(const fs::path& cache) {
  for (const fs::path& file : files_in(cache)) fs::resize_file(file, 0);
}

void garbage(const fs::path& cache) {
  for (const fs::path& file : files_in(cache)) overwrite(file, 0, fs::file_size(file));
}

void garbage_in_the_code(const fs::path& cache) {
  for (const fs::path& file : files_in(cache)) overwrite(file, fs::file_size(file) / 2, 512);
}

/// Each file is whole, but holds another kernel than its name stands for.
void stale(const fs::path& cache) {
  fs::path vacant = cache / "moving";
  const Files files = files_in(cache);
  for (const fs::path& file : files) fs::rename(file, std::exchange(vacant, file));
  fs::rename(cache / "moving", vacant);
}

void cut_off_and_read_only(const fs::path& cache) {
  cut_off(cache);
  for (const fs::path& file : files_in(cache)) fs::permissions(file, fs::perms::owner_read);
  fs::permissions(cache, fs::perms::owner_read | fs::perms::owner_exec);
}

void not_a_folder(const fs::path& cache) {
  fs::remove_all(cache);
  std::ofstream(cache) << "a file";
}

class CacheProcesses : public OnBackend {
 protected:
  void TearDown() override {
    if (root_.empty()) return;
    for (const fs::path& cache : files_in(root_)) fs::permissions(cache, fs::perms::owner_all);
    fs::remove_all(root_);
  }

  fs::path unused_path() {
    if (root_.empty()) {
      std::string pattern = fs::temp_directory_path() / "wavemm-test-XXXXXX";
      if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
      root_ = pattern;
    }
    return root_ / std::to_string(paths_given_++);
  }

  /// A process for each of the folders, all at once.
  static void expect_right_with(const Files& caches) {
    std::vector<Child> children;
    children.reserve(caches.size());
    for (const fs::path& cache : caches) {
      children.push_back(Child::fresh({{"WAVEMM_CACHE_DIR", cache}}));
    }
    for (std::size_t i = 0; i < caches.size(); ++i) {
      EXPECT_TRUE(children[i].succeeds()) << "with " << caches[i];
    }
  }

 private:
  fs::path root_;
  int paths_given_ = 0;
};
WAVEMM_INSTANTIATE_ON(CacheProcesses, quick_places(kCards), quick_places(kOneSimulator));

// One test, because the damaged caches are copies of the one that the first processes fill.
TEST_P(CacheProcesses, EightShareAnEmptyCacheAndOthersSurviveDamagedOnes) {
  if (Child::is_fresh()) {
    respect_file_permissions();
    expect_right({make_case(Family::bf16, kDeep, {unaligned, with_beta})});
    return;
  }
  const fs::path filled = unused_path();
  expect_right_with(Files(8, filled));
  ASSERT_GE(files_in(filled).size(), 2) << "stale() needs kernels to exchange";

  Files caches{filled};
  for (const auto damage : {cut_off, empty_files, garbage, garbage_in_the_code, stale,
                            cut_off_and_read_only, not_a_folder}) {
    fs::copy(filled, caches.emplace_back(unused_path()));
    damage(caches.back());
  }
  expect_right_with(caches);
}

}  // namespace
}  // namespace wavemm::conformance
