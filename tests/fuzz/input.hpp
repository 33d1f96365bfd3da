#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <string_view>

namespace wavemm {

/// The path of a file in memory that holds `text`, until the next call.
inline std::string file_with(std::string_view text) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, text.data(), text.size(), 0) != std::ssize(text))
    std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace wavemm
