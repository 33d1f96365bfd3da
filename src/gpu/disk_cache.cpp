#include "gpu/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "core/environment.hpp"
#include "core/file.hpp"
#include "core/formatted.hpp"

namespace wavemm::gpu {
namespace {

namespace fs = std::filesystem;

// The folder may hold the user's own files, so only names with this in them are ever deleted.
constexpr std::string_view kMark = ".wavemm-kernel";

std::string digest(std::string_view bytes) {
  return formatted("{:016x}", std::hash<std::string_view>{}(bytes));
}

std::string header(const std::string& key, std::string_view value) {
  return formatted("{}\n{}\n", key, digest(value));
}

bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void create_private_folders(const fs::path& folder) {
  fs::path prefix;
  for (const fs::path& part : folder) mkdir((prefix /= part).c_str(), S_IRWXU);
}

}  // namespace

fs::path DiskCache::default_folder() {
  if (const fs::path named = environment("WAVEMM_CACHE_DIR"); !named.empty()) return named;
  if (const fs::path xdg = environment("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "wavemm";
  const fs::path home = environment("HOME");
  return home.is_absolute() ? home / ".cache/wavemm" : fs::path();
}

DiskCache::DiskCache(fs::path folder, std::uintmax_t capacity)
    : folder_(std::move(folder)), capacity_(capacity) {}

std::optional<std::string> DiskCache::load(const std::string& key) const {
  if (folder_.empty()) return {};
  const File file(open(path_of(key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file < 0 || fstat(file, &status) != 0 || !is_private(status)) return {};
  const auto size = static_cast<std::size_t>(status.st_size);
  const std::size_t header_size = header(key, "").size();
  if (size < header_size || size > capacity_) return {};

  std::string bytes(size, '\0');
  if (read(file, bytes.data(), size) != status.st_size) return {};
  std::string value = bytes.substr(header_size);
  if (!bytes.starts_with(header(key, value))) return {};
  futimens(file, nullptr);
  return value;
}

void DiskCache::store(const std::string& key, const std::string& value) const {
  if (folder_.empty()) return;
  create_private_folders(folder_);
  const fs::path path = path_of(key);
  std::string temporary = path.string() + ".XXXXXX";
  const File file(mkostemp(temporary.data(), O_CLOEXEC));
  if (file < 0) return;
  const std::string bytes = header(key, value) + value;
  if (write(file, bytes.data(), bytes.size()) != std::ssize(bytes) ||
      rename(temporary.c_str(), path.c_str()) != 0) {
    unlink(temporary.c_str());
  }
  trim();
}

fs::path DiskCache::path_of(const std::string& key) const {
  return folder_ / digest(key).append(kMark);
}

void DiskCache::trim() const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator it(folder_, error), end; it != end; it.increment(error)) {
    if (it->path().filename().string().find(kMark) == std::string::npos) continue;
    const std::uintmax_t bytes = it->file_size(error);
    if (!error) entries.push_back({it->last_write_time(error), bytes, it->path()});
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  std::uintmax_t kept = 0;
  for (const Entry& entry : entries) {
    kept += entry.bytes;
    if (kept > capacity_) fs::remove(entry.path, error);
  }
}

}  // namespace wavemm::gpu
