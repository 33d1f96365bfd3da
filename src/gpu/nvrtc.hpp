#pragma once

#include <cstddef>
#include <string>

namespace wavemm::gpu {

/// NVIDIA's run-time compiler, opened on first use.
class Nvrtc {
 public:
  struct Compiled {
    std::string code;  ///< A cubin.
    std::string log;   ///< With the assembler's report of registers and spills.
  };

  /// Throws WAVEMM_UNAVAILABLE, with what to install, if there is none.
  static const Nvrtc& get();

  /// All but the source itself that decides what compile() returns.
  [[nodiscard]] std::string identity(const std::string& arch) const;

  /// The source may include the files of kernels/.
  [[nodiscard]] Compiled compile(const std::string& source, const std::string& arch) const;

 private:
  using Program = struct OpaqueProgram*;

  Nvrtc();
  void check(int result) const;

  std::string version_;
  const char* (*error_string_)(int) = nullptr;
  int (*create_)(Program*, const char*, const char*, int, const char* const*,
                 const char* const*) = nullptr;
  int (*destroy_)(Program*) = nullptr;
  int (*compile_)(Program, int, const char* const*) = nullptr;
  int (*log_size_)(Program, std::size_t*) = nullptr;
  int (*log_)(Program, char*) = nullptr;
  int (*code_size_)(Program, std::size_t*) = nullptr;
  int (*code_)(Program, char*) = nullptr;
};

}  // namespace wavemm::gpu
