#include "core/tuning_file.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/file.hpp"

namespace wavemm {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int kVersion = 1;
constexpr std::size_t kMaxMib = 16;
constexpr int kMaxDepth = 8;
constexpr std::array kSizeNames{"m", "n", "k", "batches"};

[[noreturn]] void refuse(const fs::path& path, std::string_view cause) {
  fail(WAVEMM_INVALID_ARGUMENT, "the tuning file {} cannot be used: {}", path.string(), cause);
}

void require(bool succeeded, const fs::path& path) {
  if (!succeeded) refuse(path, std::generic_category().message(errno));
}

TuningEntry entry_of(const Json& json) {
  TuningEntry entry{json.at("device"), json.at("problem"), {}, json.at("plan")};
  for (std::size_t i = 0; i < kSizeNames.size(); ++i) {
    const Json& size = json.at(kSizeNames[i]);
    if (!size.is_number_unsigned()) throw std::runtime_error("a size is not a whole number");
    entry.sizes[i] = size;
  }
  return entry;
}

/// What the file holds, with any keys that its user added.
struct Contents {
  explicit Contents(const fs::path& path) {
    try {
      if (!fs::exists(path) || fs::is_character_file(path) || fs::file_size(path) == 0) return;
      read(path);
    } catch (const std::runtime_error& error) {
      refuse(path, error.what());
    } catch (const Json::exception& error) {
      refuse(path, error.what());
    }
  }

  void read(const fs::path& path) {
    if (fs::file_size(path) > kMaxMib << 20) {
      throw std::runtime_error(formatted("it is over the limit of {} MiB", kMaxMib));
    }
    std::ifstream file(path);
    if (!file) throw std::system_error(errno, std::generic_category());
    // With a callback, building takes time in the square of the entries, so this pass keeps
    // nothing.
    json = Json::parse(file, [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
      if (depth > kMaxDepth) throw std::runtime_error("it is nested too deeply");
      return false;
    });
    json = Json::parse(file.seekg(0));
    if (const Json& version = json.at("version"); version != kVersion) {
      throw std::runtime_error(
          formatted("its version is {}, and this wavemm reads {}", version.dump(), kVersion));
    }
    for (const Json& entry : json.at("entries").get_ref<const Json::array_t&>()) {
      entries.push_back(entry_of(entry));
    }
  }

  Json json{{"version", kVersion}, {"entries", Json::array()}};
  std::vector<TuningEntry> entries;
};

/// The members of an object, with those of `first` ahead of the user's own.
std::string text_of(Json object, std::initializer_list<const char*> first, const char* between) {
  std::vector<std::string> members;
  for (const char* key : first) {
    members.push_back(formatted("\"{}\":{}", key, object[key].dump()));
    object.erase(key);
  }
  for (const auto& item : object.items())
    members.push_back(formatted("{}:{}", Json(item.key()).dump(), item.value().dump()));
  return fmt::to_string(fmt::join(members, between));
}

/// An entry takes one line.
std::string text_of(Json json) {
  std::vector<std::string> lines;
  for (const Json& entry : json["entries"])
    lines.push_back(text_of(entry, {"device", "problem", "m", "n", "k", "batches", "plan"}, ","));
  json.erase("entries");
  return formatted("{{\n  {},\n  \"entries\":[\n    {{{}}}\n  ]\n}}\n",
                   text_of(json, {"version"}, ",\n  "), fmt::join(lines, "},\n    {"));
}

void replace(const fs::path& path, const std::string& text) {
  constexpr mode_t kNewFile = 0644;
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) refuse(path, "it is not a regular file");
  require(!exists || access(path.c_str(), W_OK) == 0, path);
  std::string temporary = path.string() + ".XXXXXX";
  const File file(mkostemp(temporary.data(), O_CLOEXEC));
  require(file >= 0, path);
  errno = ENOSPC;  // A short write sets none.
  const bool written = write(file, text.data(), text.size()) == std::ssize(text) &&
                       fchmod(file, exists ? old.st_mode : kNewFile) == 0 && fsync(file) == 0 &&
                       rename(temporary.c_str(), path.c_str()) == 0;
  if (!written) unlink(temporary.c_str());
  require(written, path);
}

}  // namespace

std::vector<TuningEntry> read_tuning_file(const fs::path& path) { return Contents(path).entries; }

void add_to_tuning_file(const fs::path& given, const TuningEntry& entry) {
  std::error_code error;
  const fs::path path = fs::weakly_canonical(fs::absolute(given), error);  // A link stays a link.
  if (!error) fs::create_directories(path.parent_path(), error);
  if (error) refuse(given, error.message());
  // The lock is on the folder, since each write gives the name to another file.
  const File folder(open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  require(folder >= 0 && flock(folder, LOCK_EX) == 0, path);

  Contents contents(path);
  const auto same = std::ranges::find_if(contents.entries, [&](const TuningEntry& old) {
    return old.device == entry.device && old.problem == entry.problem && old.sizes == entry.sizes;
  });
  Json& json = contents.json["entries"][same - contents.entries.begin()];
  json["device"] = entry.device;
  json["problem"] = entry.problem;
  for (std::size_t i = 0; i < kSizeNames.size(); ++i) json[kSizeNames[i]] = entry.sizes[i];
  json["plan"] = entry.plan;
  const std::string text = text_of(contents.json);
  if (text.size() > kMaxMib << 20)
    refuse(path, formatted("it would pass the limit of {} MiB", kMaxMib));
  replace(path, text);
}

}  // namespace wavemm
