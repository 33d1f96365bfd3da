// The tuning file's format. docs/tuning.md describes it.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace wavemm {

struct TuningEntry {
  std::string device, problem;
  std::array<std::int64_t, 4> sizes;  ///< m, n, k and the batch.
  std::string plan;
};

/// None if the file is absent or empty. Throws if it is damaged, or of a later version.
std::vector<TuningEntry> read_tuning_file(const std::filesystem::path& path);

/// Replaces the entry of that device, problem and sizes, and keeps all else. Readers see the old
/// file or the new, and writers take turns. Throws, with the file as it was, where reading would.
void add_to_tuning_file(const std::filesystem::path& given, const TuningEntry& entry);

}  // namespace wavemm
