#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/shared_library.hpp"
#include "gpu/compilers/compiler.hpp"

namespace wavemm::gpu {

/// NVRTC or hipRTC, whose functions differ only in their names.
class Rtc : public Compiler {
 public:
  using Program = struct OpaqueProgram*;
  static constexpr int kCompilationFailed = 6;

  struct Api {
    const char* (*error_string)(int);
    int (*create)(Program*, const char*, const char*, int, const char* const*, const char* const*);
    int (*destroy)(Program*);
    int (*compile)(Program, int, const char* const*);
    int (*log_size)(Program, std::size_t*);
    int (*log)(Program, char*);
    int (*code_size)(Program, std::size_t*);
    int (*code)(Program, char*);
  };

 protected:
  /// `prefix` and `code` spell the functions' names: nvrtc and CUBIN in nvrtcGetCUBIN.
  Rtc(const SharedLibrary& library, std::string name, const std::string& prefix,
      const std::string& code);

  [[nodiscard]] Compiled compile_with(const std::vector<std::string>& options,
                                      const std::string& source, const Target& target) const;
  void check(int result) const;

  /// Neither compiler reports its patch level, so the size of its file stands in.
  static std::string fingerprint(const SharedLibrary& library);

 private:
  std::string name_;
  Api api_{};
};

}  // namespace wavemm::gpu
