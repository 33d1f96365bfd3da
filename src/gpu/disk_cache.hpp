#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace wavemm::gpu {

/// Compiled kernels, a file each, shared among processes without locks: a file appears whole, by a
/// rename, and carries its key and a checksum. Any trouble is a miss, never an error.
///
/// The files hold code that will run, so they are private, and one that another user could have
/// written is a miss too.
class DiskCache {
 public:
  static constexpr std::uintmax_t kDefaultCapacity = std::uintmax_t{256} << 20;

  /// WAVEMM_CACHE_DIR, or else wavemm/ in the user's XDG cache. Empty if there is no home.
  static std::filesystem::path default_folder();

  /// With an empty folder, nothing is kept.
  explicit DiskCache(std::filesystem::path folder, std::uintmax_t capacity = kDefaultCapacity);

  [[nodiscard]] std::optional<std::string> load(const std::string& key) const;

  /// Past the capacity, this deletes the entries that were used longest ago.
  void store(const std::string& key, const std::string& value) const;

 private:
  [[nodiscard]] std::filesystem::path path_of(const std::string& key) const;
  void trim() const;

  std::filesystem::path folder_;
  std::uintmax_t capacity_;
};

}  // namespace wavemm::gpu
