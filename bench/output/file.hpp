#pragma once

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string_view>

#include "core/error.hpp"

namespace wavemm::bench {

/// Replaces a file. Throws if it cannot be opened or written.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path)
      : path_(std::move(path)), file_(path_, std::ios::binary) {
    check();
  }

  void write(std::string_view bytes) {
    file_ << bytes << std::flush;
    check();
  }

 private:
  void check() const {
    if (file_) return;
    fail(WAVEMM_INVALID_ARGUMENT, "cannot write {}: {}", path_.string(), std::strerror(errno));
  }

  std::filesystem::path path_;
  std::ofstream file_;
};

}  // namespace wavemm::bench
