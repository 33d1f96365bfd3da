#pragma once

#include <string>
#include <vector>

#include "gpu/compilers/compiler.hpp"
#include "gpu/compilers/workshop.hpp"

namespace wavemm::gpu {

/// GCC or Clang, as a process. It makes a kernel into a shared library for the simulator.
class HostCompiler : public Compiler {
 public:
  /// That library's wavemm::sim::Kernel.
  static constexpr const char* kSymbol = "wavemm_simulated_kernel";

  /// WAVEMM_SIM_CXX, or else the words of CXX, or else c++.
  static std::vector<std::string> default_command();

  /// `simulator` is the path of libwavemm_sim.so. Throws WAVEMM_UNAVAILABLE unless the command runs
  /// GCC or Clang.
  HostCompiler(std::vector<std::string> command, std::string simulator);

  [[nodiscard]] std::string identity(const Target& target) const override;
  [[nodiscard]] Compiled compile(const std::string& source, const Target& target) const final;

 private:
  virtual void write_headers(const Workshop& workshop) const { workshop.write_embedded_files(); }

  [[nodiscard]] std::vector<std::string> command_for(const Target& target) const;

  std::vector<std::string> command_;
  std::string simulator_;
  std::string about_;  ///< Its version, and the machine that it compiles for.
};

}  // namespace wavemm::gpu
