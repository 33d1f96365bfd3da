#pragma once

#include <string>
#include <wavemm/wavemm.hpp>

#include "gpu/target.hpp"

namespace wavemm::gpu {

/// The compiler ran and refused the source, so it would do so again.
class CompileError : public Error {
 public:
  CompileError(const std::string& compiler, const Target& target, const std::string& log)
      : Error(WAVEMM_DEVICE_ERROR,
              compiler + " could not compile a kernel for " + target.name() + ":\n" + log) {}
};

/// Turns kernel source, which may include the embedded files, into code. Any thread may call it.
class Compiler {
 public:
  struct Compiled {
    std::string code;
    std::string log;  ///< Warnings, and NVIDIA's assembler's report.
  };

  Compiler() = default;
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  virtual ~Compiler() = default;

  /// The compiler's version and its options, the target among them.
  [[nodiscard]] virtual std::string identity(const Target& target) const = 0;

  [[nodiscard]] virtual Compiled compile(const std::string& source, const Target& target) const = 0;
};

/// The compiler of machine code for the target. Like the three below, it throws WAVEMM_UNAVAILABLE,
/// with what to install, if there is none that knows the target.
const Compiler& compiler_for(const Target& target);

const Compiler& nvrtc();
const Compiler& hiprtc_for(const Target& target);
const Compiler& clang_for(const Target& target);

}  // namespace wavemm::gpu
