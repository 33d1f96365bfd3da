#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wavemm::gpu {

/// A private temporary folder in which to run a compiler. It is deleted with this object.
/// Trouble with files or processes throws WAVEMM_DEVICE_ERROR.
class Workshop {
 public:
  struct Outcome {
    bool succeeded = false;
    std::string output;  ///< Standard output and error.
  };

  Workshop();
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  void write(const std::filesystem::path& name, std::string_view bytes) const;
  [[nodiscard]] std::string read(const std::filesystem::path& name) const;

  /// Writes the kernels and their headers, for a compiler that is given -I.
  void write_embedded_files() const;

  /// Runs `command[0]`, an absolute path or a name on PATH, in the folder and with no shell. Throws
  /// WAVEMM_UNAVAILABLE if it cannot be started.
  [[nodiscard]] Outcome run(std::vector<std::string> command) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace wavemm::gpu
